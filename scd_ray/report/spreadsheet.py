"""Write an overview's rows as a CSV file that Excel opens correctly."""

import csv
import io
from collections.abc import Sequence

from scd_ray.report.overview_page import OverviewRow
from scd_ray.report.text import safe_to_show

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
    """Return the CSV file's bytes, with the rows in the overview's order."""
    file = io.StringIO()
    # Every cell is quoted, so that where Excel parts cells at semicolons none can start a formula.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(HEADER)
    for row in sorted(rows, key=lambda row: row.rank):
        writer.writerow(
            [
                _text_cell(row.student),
                _text_cell(row.document),
                row.verdict,
                _number_cell(row.probability),
                row.evidence,
                row.differing and f"\u00b6 {row.differing}",  # a bare "3, 5" would become a number
                _number_cell(row.unjudged_share),
                row.earlier_work,
                _number_cell(row.other_author_probability),
                _text_cell(row.recorded_author),
                _text_cell("; ".join(row.notes)),
                row.report,
            ]
        )
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _text_cell(value: str | None) -> str:
    """Keep users' text from being taken for a formula, a number or a date."""
    text = safe_to_show(value or "").strip()
    looks_like_number = text[:1].isdigit() and sum(map(str.isalpha, text)) < 2
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or looks_like_number else text


def _number_cell(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
