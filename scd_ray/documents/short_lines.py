"""Take short lines together, where a writer ends every sentence or thought with a new line."""

from collections.abc import Iterator
from itertools import groupby

from scd_ray.documents.document import Role
from scd_ray.documents.english import WordCounts
from scd_ray.documents.sentences import ends_sentence

_SHORTEST_RUN, _GROUP = 200, 300  # characters
_LONGEST_LINE = 200
_LEAST_ENGLISH = 0.12  # the share of common English words, which lists and verse often lack


def runs_of_short_lines(
    paragraphs: list[str], roles: list[Role], counts: list[WordCounts]
) -> Iterator[tuple[int, int]]:
    """Yield the first and last of each group of lines that is to be judged as one paragraph.

    Among real paragraphs only whole sentences count, which leaves out lists and cover sheets.
    """
    if roles.count(Role.SHORT) < 3:
        return
    short = [
        role is Role.SHORT and text[:1] not in "'\""
        for text, role in zip(paragraphs, roles, strict=True)
    ]
    in_short = sum(len(text) for text, is_short in zip(paragraphs, short, strict=True) if is_short)
    lengths = [
        len(text) for text, role in zip(paragraphs, roles, strict=True) if role is Role.PROSE
    ]
    is_all_lines = in_short > sum(n for n in lengths if n >= _LONGEST_LINE) * 2 + _SHORTEST_RUN

    def joins(at: int) -> bool:
        if is_all_lines and roles[at] is Role.PROSE:
            return len(paragraphs[at]) < _LONGEST_LINE
        return short[at] and (is_all_lines or ends_sentence(paragraphs[at]))

    for is_run, members in groupby(range(len(roles)), joins):
        if is_run:
            for first, last in _groups(list(members), paragraphs):
                words = WordCounts.total_of(counts[first : last + 1])
                if last > first and words.is_english(_LEAST_ENGLISH):
                    yield first, last


def _groups(run: list[int], paragraphs: list[str]) -> Iterator[tuple[int, int]]:
    """Cut a run of lines into groups about a paragraph long, and yield the ends of each."""
    left = sum(len(paragraphs[at]) for at in run)
    if left < _SHORTEST_RUN:
        return
    first, size = run[0], 0
    for at in run:
        size, left = size + len(paragraphs[at]), left - len(paragraphs[at])
        if at == run[-1] or (size >= _GROUP and left >= _SHORTEST_RUN):
            yield first, at
            first, size = at + 1, 0
