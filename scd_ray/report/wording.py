"""The sentences that every view of an analysis shares."""

from collections import Counter

from scd_ray.documents.document import Role
from scd_ray.models.analysis import Analysis, Verdict
from scd_ray.models.manifest import Manifest

ROLE_NAMES = {
    Role.HEADING: "heading",
    Role.CAPTION: "caption",
    Role.SHORT: "short line",
    Role.QUOTATION: "quotation",
    Role.REFERENCE: "reference",
    Role.NOTE: "note",
    Role.FORMULA: "formula",
    Role.TABLE: "table",
    Role.BOILERPLATE: "boilerplate",
    Role.NOT_ENGLISH: "not English prose",
}


def percent(probability: float) -> str:
    """Never 0% or 100%: no model here is that sure."""
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


def verdict_sentence(analysis: Analysis) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return f"Inconclusive: {analysis.reason}."
    starts = [str(at + 2) for at, change in enumerate(analysis.changes) if change]
    if analysis.verdict is Verdict.NO_CHANGE_FOUND:
        if not starts and analysis.multi_author_probability > 0.35:
            return "No change of style was found: there are some signs of one, but too few to flag."
        aside = ", though this model also marks changes between paragraphs" if starts else ""
        return f"No change of style was found in the document as a whole{aside}."
    if not starts:
        return "The document reads like the work of several authors, but no change could be placed."
    if len(starts) == 2 and analysis.paragraph_authors[-1] == 1:
        first, last = int(starts[0]), int(starts[1]) - 1
        subject = (
            f"Paragraph {first} differs"
            if first == last
            else f"Paragraphs {first} to {last} differ"
        )
        return f"{subject} in style from the rest."
    if len(starts) > 6:
        return f"The style changes in {len(starts)} places, first at paragraph {starts[0]}."
    listed = f"s {', '.join(starts[:-1])} and {starts[-1]}" if len(starts) > 1 else f" {starts[0]}"
    return f"The style changes at paragraph{listed}."


def probability_sentence(analysis: Analysis, manifest: Manifest) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return ""
    share = manifest.operating_point.get("multi_author_share")
    basis = f", assuming {share:.0%} beforehand" if share else " (not calibrated)"
    return f"Probability of several authors: {percent(analysis.multi_author_probability)}{basis}."


def left_out_sentence(analysis: Analysis) -> str:
    """Whatever is long enough to hide a passage by someone else."""
    words = Counter[Role]()
    for text, role in zip(analysis.paragraphs, analysis.paragraph_roles, strict=True):
        words[role] += len(text.split())
    kinds = (Role.QUOTATION, Role.REFERENCE, Role.NOT_ENGLISH)
    parts = [f'{words[role]:,} words marked "{ROLE_NAMES[role]}"' for role in kinds if words[role]]
    return f"Not judged, so check them yourself: {', '.join(parts)}." if parts else ""


def caution(analysis: Analysis, manifest: Manifest) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return "This says nothing for or against several authors."
    if not manifest.for_real_documents:
        return (
            f"The {manifest.recipe} model is made for a benchmark and often flags real "
            f"single-author "
            "documents. Use the general model before drawing any conclusion about a person."
        )
    if analysis.verdict is Verdict.NO_CHANGE_FOUND:
        return (
            "This does not prove one author: many changes are missed, above all short ones and "
            "those between essays on the same question."
        )
    rate = manifest.operating_point["false_alarm_rate"]
    return (
        f"This is a reason to look closer, not proof. About {100 * rate:g} in 100 single-author "
        "documents are flagged too, and several times as many of those that change subject or were "
        "written at different times. It does not detect machine-written text."
    )
