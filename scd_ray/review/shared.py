"""Find the paragraphs that several students' submissions share, word for word or nearly."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from scd_ray.features.words import shingles_of
from scd_ray.models.selection import Selection

_SHARED = 0.5  # of a paragraph's shingles


class Place(NamedTuple):
    submission: int
    paragraph: int


def shared_paragraphs(texts: Iterable[tuple[int, Hashable, Selection]]) -> list[list[Place]]:
    """Take each submission's number, student and prose. Give each shared paragraph's places."""
    groups: list[list[Place]] = []
    students: list[set[Hashable]] = []
    group_of: dict[int, int] = {}  # by shingle
    for number, student, selection in texts:
        starts = {stretch.text: stretch.first for stretch in reversed(selection.stretches)}
        for text, shingles in enumerate(shingles_of(selection.prose)):
            votes = Counter(group_of[shingle] for shingle in shingles if shingle in group_of)
            if votes.total() > _SHARED * len(shingles):
                [(group, _)] = votes.most_common(1)
            else:
                group = len(groups)
                groups.append([])
                students.append(set())
                group_of |= {shingle: group for shingle in shingles if shingle not in group_of}
            groups[group].append(Place(number, starts[text]))
            students[group].add(student)
    return sorted((g for g, who in zip(groups, students, strict=True) if len(who) > 1), key=len)
