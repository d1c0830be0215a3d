"""Find the paragraphs that several students' submissions share, word for word or nearly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scd_ray.features.words import shingles_of
from scd_ray.models.selection import Selection
from scd_ray.review.students import Student

_LEAST_OVERLAP = 0.5  # a paragraph is a copy if more than this share of its shingles came before


class Place(NamedTuple):
    """Where a paragraph appears, as the indices of a submission and of a paragraph in it."""

    submission: int
    paragraph: int


def shared_paragraphs(
    selections: Mapping[int, Selection], students: Sequence[Student]
) -> list[list[Place]]:
    """Return the places of each paragraph that several students have, the least copied first.

    Both the prose in `selections` and the `students` are looked up by a submission's index.
    """
    groups: list[list[Place]] = []  # each holds the copies of one paragraph
    group_of: dict[int, int] = {}  # for each shingle, the first group that had it
    for number, selection in selections.items():
        # Where each text of the selection first appears in its document.
        paragraph_of = {stretch.text: stretch.first for stretch in reversed(selection.stretches)}
        for text, shingles in enumerate(shingles_of(selection.prose)):
            votes = Counter(group_of[shingle] for shingle in shingles if shingle in group_of)
            if votes.total() > _LEAST_OVERLAP * len(shingles):
                [(group, _)] = votes.most_common(1)
            else:
                group = len(groups)
                groups.append([])
                group_of |= {shingle: group for shingle in shingles if shingle not in group_of}
            groups[group].append(Place(number, paragraph_of[text]))

    def count_students(places: list[Place]) -> int:
        return len({students[place.submission] for place in places})

    return sorted((places for places in groups if count_students(places) > 1), key=len)
