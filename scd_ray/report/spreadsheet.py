"""An overview's rows as a CSV file that Excel opens rightly."""

import csv
import io
from collections.abc import Sequence

from scd_ray.report.overview_page import OverviewRow
from scd_ray.report.text import harmless

HEADER = [
    "student",
    "document",
    "verdict",
    "multi_author_probability",
    "evidence",
    "paragraphs_that_differ",
    "unjudged_share",
    "earlier_work",
    "other_author_probability",
    "recorded_author",
    "notes",
    "report",
]
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def spreadsheet(rows: Sequence[OverviewRow]) -> bytes:
    file = io.StringIO()
    # Every cell is quoted, so that where Excel parts cells at semicolons none can start a formula.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(HEADER)
    for row in sorted(rows, key=lambda row: row.rank):
        writer.writerow(
            [
                _text(row.student),
                _text(row.document),
                row.verdict,
                _number(row.probability),
                row.evidence,
                row.differing and f"\u00b6 {row.differing}",  # a bare "3, 5" would become a number
                _number(row.unjudged_share),
                row.earlier_work,
                _number(row.other_author_probability),
                _text(row.recorded_author),
                _text("; ".join(row.notes)),
                row.report,
            ]
        )
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _text(value: str | None) -> str:
    """Keep users' text from being taken for a formula, a number or a date."""
    text = harmless(value or "").strip()
    is_figures = text[:1].isdigit() and sum(map(str.isalpha, text)) < 2
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or is_figures else text


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
