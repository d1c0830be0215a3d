"""Join the decisions on the overlapping windows of a long document into one list of authors."""

import math
from bisect import insort
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scd_ray.arrays import Array

_SAMPLE = 3  # paragraphs that stand for a group when two groups are compared
_REMEMBERED = 100  # the latest groups, and as many of the largest, can be returned to
_MAIN_SHARE = 0.02  # of the text so far; with less, the largest group is no likelier than any


class WindowDecision(NamedTuple):
    """The decision on one window."""

    probability: float
    change_probabilities: list[float]
    authors: list[int]  # from 1


def stitch(
    starts: list[int],
    windows: Sequence[WindowDecision],
    profiles: Array,
    same_author: Callable[[list[tuple[list[int], list[int]]]], Array],
) -> WindowDecision:
    """Join the windows, which begin at `starts`, into one decision.

    `same_author` returns a logit for each pair of lists of paragraph numbers.
    """
    deciders = _deciding_windows(starts, windows, len(profiles))
    groups, may_continue = _groups(starts, windows, deciders)
    return WindowDecision(
        max(window.probability for window in windows),
        [windows[w].change_probabilities[gap - starts[w]] for gap, w in enumerate(deciders)],
        _link(groups, may_continue, profiles, same_author),
    )


def _deciding_windows(
    starts: list[int], windows: Sequence[WindowDecision], length: int
) -> list[int]:
    """Choose the window that decides each boundary: one with a change, then the most central."""
    deciders, priorities = np.zeros(length - 1, int), np.full(length - 1, -1)
    steps = np.arange(len(windows[0].authors) - 1)
    centrality = np.minimum(steps, steps[::-1])
    for number, (start, window) in enumerate(zip(starts, windows, strict=True)):
        priority = centrality + len(steps) * (max(window.authors) > 1)
        won = start + steps[priority > priorities[start + steps]]
        deciders[won], priorities[won] = number, priority[won - start]
    # Were every change overruled by a neighbour, a flagged document would show none.
    surest = max(range(len(windows)), key=lambda number: windows[number].probability)
    deciders[starts[surest] + steps] = surest
    return list(map(int, deciders))


def _groups(
    starts: list[int], windows: Sequence[WindowDecision], deciders: list[int]
) -> tuple[list[list[int]], list[bool]]:
    """Group the paragraphs that the windows give one author.

    Also tell for each group whether it may have the author of the paragraph before it.
    """
    groups, may_continue, group_of = [[0]], [False], [0]
    for paragraph, decider in enumerate(deciders, start=1):
        start, authors = starts[decider], windows[decider].authors
        author = authors[paragraph - start]
        same_author = [start + at for at in range(paragraph - start) if authors[at] == author]
        # A foreign run may end just where a flagged window does, unseen by the next one.
        last_decider = windows[deciders[max(paragraph - 2, 0)]]
        is_unflagged_again = max(authors) == 1 and max(last_decider.authors) > 1
        if same_author and not is_unflagged_again:
            group_of.append(group_of[same_author[-1]])
            groups[group_of[-1]].append(paragraph)
        else:
            group_of.append(len(groups))
            groups.append([paragraph])
            may_continue.append(is_unflagged_again)
    return groups, may_continue


def _link(
    groups: list[list[int]],
    may_continue: list[bool],
    profiles: Array,
    same_author: Callable[[list[tuple[list[int], list[int]]]], Array],
) -> list[int]:
    """Give each group the author of the earlier group that it is most like, or a new one."""
    candidates = _candidates(groups, may_continue, profiles)
    samples = [group[:: math.ceil(len(group) / _SAMPLE)] for group in groups]
    pairs = [(samples[c], samples[g]) for g, earlier in enumerate(candidates) for c in earlier]
    logits = iter(same_author(pairs).tolist())
    authors, count = [0] * len(profiles), 0
    for group, earlier, continues in zip(groups, candidates, may_continue, strict=True):
        previous = authors[group[0] - 1] if count else 0
        options = [(next(logits), authors[groups[c][0]]) for c in earlier]
        options = [option for option in options if continues or option[1] != previous]
        logit, author = max(options, default=(-np.inf, 0))
        if logit < 0 and not continues:
            author = count = count + 1
        for paragraph in group:
            authors[paragraph] = author
    return authors


def _candidates(
    groups: list[list[int]], may_continue: list[bool], profiles: Array
) -> list[list[int]]:
    """Choose the earlier groups to compare each with: the largest, and the nearest in habits."""
    sizes = np.array([len(group) for group in groups])
    ordered = profiles[np.concatenate(groups)]
    centers = np.add.reduceat(ordered, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32)
    centers -= profiles.mean(axis=0)
    centers /= np.linalg.norm(centers, axis=1, keepdims=True) + 1e-6
    group_of = {paragraph: number for number, group in enumerate(groups) for paragraph in group}
    candidates: list[list[int]] = [[]]
    largest: list[int] = []
    for first in range(1, len(groups), _REMEMBERED):
        # One product serves a block of groups: with all that any of them may return to.
        block = range(first, min(first + _REMEMBERED, len(groups)))
        known = np.union1d(largest, np.arange(max(0, first - _REMEMBERED), block.stop)).astype(int)
        for number, similarity in zip(
            block, centers[first : block.stop] @ centers[known].T, strict=True
        ):
            insort(largest, number - 1, key=lambda g: -len(groups[g]))
            del largest[_REMEMBERED:]
            previous = group_of[groups[number][0] - 1]
            chosen = {previous} if may_continue[number] else set()
            if number > 1:
                similarity[(known >= number) | (known == previous)] = -np.inf
                chosen.add(int(known[similarity.argmax()]))
                main = next(g for g in largest if g != previous)
                if sizes[main] >= _MAIN_SHARE * groups[number][0]:
                    chosen.add(main)
            candidates.append(sorted(chosen))
    return candidates
