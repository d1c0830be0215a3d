"""An analysis as lines for a terminal."""

import shutil
import textwrap

from scd_ray.documents.document import Role
from scd_ray.models.analysis import Analysis, Verdict, Verification
from scd_ray.models.manifest import Manifest
from scd_ray.report import wording
from scd_ray.report.text import harmless


def show(analysis: Analysis, manifest: Manifest, verification: Verification | None = None) -> str:
    width = max(60, min(shutil.get_terminal_size((100, 0)).columns, 120))
    sentences = [wording.verdict_sentence(analysis), *wording.summary_sentences(analysis, manifest)]
    if verification:
        sentences += ["", *wording.verification_sentences(verification)]
    lines = [textwrap.fill(harmless(sentence), width) for sentence in sentences]
    lines += ["", f"{'#':>5}  Author  Change   Paragraph"]
    judged = analysis.verdict is not Verdict.INCONCLUSIVE
    first = analysis.paragraph_roles.index(Role.PROSE) if judged else 0
    for at, (text, role) in enumerate(
        zip(analysis.paragraphs, analysis.paragraph_roles, strict=True)
    ):
        chance = analysis.change_probabilities[at - 1] if at else 0
        is_compared = judged and at > first and (chance or role is Role.PROSE)
        mark = "*" if at and analysis.changes[at - 1] else " "
        label = f"[{wording.ROLE_NAMES[role]}] " if role in wording.ROLE_NAMES else ""
        start = label + harmless(" ".join(text[: 2 * width].split()))
        room = width - 25
        start = start if len(start) <= room else f"{start[: room - 3]}..."
        author = analysis.paragraph_authors[at] if judged else ""
        lines.append(
            f"{at + 1:5}  {author:>6}  {wording.percent(chance) if is_compared else '':>6} "
            f"{mark} {start}"
        )
    if judged:
        lines += [
            "",
            "Change: the chance that a new author starts here; * where one was placed.",
        ]
    return "\n".join(lines)
