"""Build the overview of a corpus or a class: a table that can be searched, sorted and filtered."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scd_ray.models.analysis import Agreement, Verdict
from scd_ray.report import wording
from scd_ray.report.pages import render

NOT_READ = "not-read"  # in place of a verdict
_ORDER = (Verdict.STYLE_CHANGE, NOT_READ, Verdict.INCONCLUSIVE, Verdict.NO_CHANGE_FOUND)


@dataclass
class OverviewRow:
    """What the overview and the spreadsheet say about one document."""

    document: str
    verdict: str
    notes: list[str]
    probability: float | None = None
    evidence: str = ""
    differing: str = ""  # the paragraphs that differ, as in "3 to 4, 9"
    unjudged_share: float | None = None
    report: str | None = None  # a link
    student: str | None = None
    recorded_author: str | None = None
    earlier_work: str | None = (
        None  # the verdict on the document against the student's earlier work
    )
    other_author_probability: float | None = None

    @classmethod
    def of(cls, document: str, answer: Mapping[str, Any]) -> "OverviewRow":
        """Make a row from the fields of an analysis, or from a row of the results table.

        For a document that failed, the fields may hold only an error.
        """
        reasons = [answer.get("error"), answer.get("reason"), *(answer.get("notices") or ())]
        if answer.get("unreadable"):
            reasons.append(f"this is an earlier run's result: {answer['unreadable']}")
        row = cls(document, str(answer.get("verdict") or NOT_READ), list(filter(None, reasons)))
        row.unjudged_share = answer.get("unjudged_share")
        if row.verdict in (Verdict.STYLE_CHANGE, Verdict.NO_CHANGE_FOUND):
            row.probability = answer["multi_author_probability"]
        if row.verdict == Verdict.STYLE_CHANGE:
            row.evidence = " and ".join(answer.get("evidence") or ())
            roles = answer.get("paragraph_roles")
            row.differing = wording.differing_paragraphs(answer["paragraph_authors"], roles)
        return row

    @property
    def rank(self) -> tuple[int, float, str]:
        """The key that sorts flagged documents first, and then those that were not judged."""
        verdict = Verdict.STYLE_CHANGE if self.earlier_work == Agreement.DIFFERS else self.verdict
        return _ORDER.index(verdict), -(self.probability or 0), self.document


class Copy(NamedTuple):
    """One place where a shared paragraph appears: whose it is, and a link to it in the report."""

    student: str
    link: str


@dataclass(frozen=True)
class SharedParagraph:
    """A paragraph that the submissions of several students have in common."""

    text: str
    copies: list[Copy]


def overview_page(
    title: str,
    rows: Sequence[OverviewRow],
    verdicts: Counter[str],
    false_alarm_rate: float | None,
    remarks: Sequence[str],
    command: str | None = None,
    shared: Sequence[SharedParagraph] = (),
) -> str:
    """Return the overview as HTML.

    `verdicts` counts the whole corpus, even if `rows` holds only some of its documents. `command`
    is shown as the way to get a report on any other file.
    """
    return render(
        "overview.html",
        title=title,
        rows=sorted(rows, key=lambda row: row.rank),
        total=verdicts.total(),
        counts={str(verdict): verdicts[verdict] for verdict in _ORDER},
        false_alarm_rate=false_alarm_rate,
        remarks=remarks,
        command=command,
        shared=shared,
        has_students=any(row.student for row in rows),
        has_earlier_work=any(row.earlier_work for row in rows),
    )
