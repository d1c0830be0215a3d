"""A model's answer for the texts that it was shown, and its extension to the whole document."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from scd_ray.documents.document import Role
from scd_ray.models.analysis import Analysis, Evidence, Verdict
from scd_ray.models.selection import Selection


class Finding(NamedTuple):
    """A model's answer for the paragraphs that it was shown."""

    multi_author: bool
    probability: float
    changes: list[int]
    change_probabilities: list[float]
    authors: list[int]
    evidence: Sequence[Evidence] = ()

    @classmethod
    def of(
        cls,
        authors: list[int],
        probability: float,
        change_probabilities: list[float],
        evidence: Sequence[Evidence] = (),
    ) -> "Finding":
        """Make the finding whose changes and verdict follow from its authors."""
        changes = [int(one != other) for one, other in pairwise(authors)]
        return cls(any(changes), probability, changes, change_probabilities, authors, evidence)


def analysis_of(selection: Selection, finding: Finding | None) -> Analysis:
    """Extend a finding to the whole document. There is none if there was nothing to compare."""
    count = len(selection.paragraphs)
    if finding is None:
        finding = Finding.of([1] * count, 0.0, [0.0] * (count - 1))
    elif len(finding.authors) < count:
        finding = _for_all_paragraphs(finding, selection)
    verdict = Verdict.STYLE_CHANGE if finding.multi_author else Verdict.NO_CHANGE_FOUND
    return Analysis(
        verdict=Verdict.INCONCLUSIVE if selection.reason else verdict,
        reason=selection.reason,
        multi_author_probability=finding.probability,
        changes=finding.changes,
        change_probabilities=finding.change_probabilities,
        paragraph_authors=finding.authors,
        paragraph_roles=selection.roles,
        paragraphs=selection.paragraphs,
        evidence=list(finding.evidence),
        paragraph_spans=selection.document.spans,
        unjudged_share=_unjudged_share(selection),
        notices=list(selection.notices),
    )


def _unjudged_share(selection: Selection) -> float:
    if selection.reason:
        return 1.0
    if selection.roles.count(Role.PROSE) == len(selection.roles):
        return 0.0
    words = [len(text.split()) for text in selection.paragraphs]
    left_out = (n for n, role in zip(words, selection.roles, strict=True) if role is not Role.PROSE)
    return round(sum(left_out) / sum(words), 4)


def _for_all_paragraphs(finding: Finding, selection: Selection) -> Finding:
    """Give a heading the author of the prose after it, and the rest that of the prose before.

    A repeated paragraph has the author of its first appearance.
    """
    roles = selection.roles
    authors: list[int] = []
    probabilities = [0.0] * (len(roles) - 1)
    marked = [
        p for p, change in zip(finding.change_probabilities, finding.changes, strict=True) if change
    ]
    for (_, end, one), (start, _, other) in pairwise(selection.stretches):
        start = next((at for at in range(end + 1, start) if roles[at] is Role.HEADING), start)
        authors += [finding.authors[one]] * (start - len(authors))
        if other == one + 1:
            probabilities[start - 1] = finding.change_probabilities[one]
        elif finding.authors[one] != finding.authors[other]:
            probabilities[start - 1] = min(marked)
    authors += [finding.authors[selection.stretches[-1].text]] * (len(roles) - len(authors))
    return Finding.of(authors, finding.probability, probabilities, finding.evidence)
