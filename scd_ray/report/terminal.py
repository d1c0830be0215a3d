"""Lay out an analysis as text for a terminal."""

import shutil
import textwrap

from scd_ray.documents.document import Role
from scd_ray.models.analysis import Analysis, Verdict, Verification
from scd_ray.models.manifest import Manifest
from scd_ray.report import wording
from scd_ray.report.text import safe_to_show

_NARROWEST, _DEFAULT_WIDTH, _WIDEST = 60, 100, 120  # characters
_NUMBERS_WIDTH = 25  # characters of a row that come before the paragraph's text


def format_analysis(
    analysis: Analysis, manifest: Manifest, verification: Verification | None = None
) -> str:
    """Return the text for the terminal: the verdict, and then a table of the paragraphs."""
    width = max(_NARROWEST, min(shutil.get_terminal_size((_DEFAULT_WIDTH, 0)).columns, _WIDEST))
    sentences = [wording.verdict_sentence(analysis), *wording.summary_sentences(analysis, manifest)]
    if verification:
        sentences += ["", *wording.verification_sentences(verification)]
    lines = [textwrap.fill(safe_to_show(sentence), width) for sentence in sentences]
    return "\n".join([*lines, "", *_table(analysis, width)])


def _table(analysis: Analysis, width: int) -> list[str]:
    """Return a line for each paragraph, with its author and the chance of a change before it."""
    is_judged = analysis.verdict is not Verdict.INCONCLUSIVE
    first_prose = analysis.paragraph_roles.index(Role.PROSE) if is_judged else 0
    lines = [f"{'#':>5}  Author  Change   Paragraph"]
    for at, role in enumerate(analysis.paragraph_roles):
        author = analysis.paragraph_authors[at] if is_judged else ""
        probability = analysis.change_probabilities[at - 1] if at else 0
        is_compared = is_judged and at > first_prose and (probability or role is Role.PROSE)
        percent = wording.percent(probability) if is_compared else ""
        mark = "*" if at and analysis.changes[at - 1] else " "
        preview = _preview(analysis.paragraphs[at], role, width)
        lines.append(f"{at + 1:5}  {author:>6}  {percent:>6} {mark} {preview}")
    if is_judged:
        lines += ["", "Change: the chance that a new author starts here; * where one was placed."]
    return lines


def _preview(text: str, role: Role, width: int) -> str:
    """Return as much of a paragraph as fits in its row, after its role unless it is prose."""
    label = f"[{wording.ROLE_NAMES[role]}] " if role in wording.ROLE_NAMES else ""
    preview = label + safe_to_show(" ".join(text[: 2 * width].split()))
    room = width - _NUMBERS_WIDTH
    return preview if len(preview) <= room else f"{preview[: room - 3]}..."
