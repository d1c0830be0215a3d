"""The sentences that every view of an analysis shares."""

from scd_ray.documents.document import Role
from scd_ray.models.analysis import Analysis, Verdict
from scd_ray.models.manifest import Manifest

ROLE_NAMES = {
    Role.HEADING: "heading",
    Role.CAPTION: "caption",
    Role.SHORT: "short line",
    Role.QUOTATION: "quotation",
    Role.REFERENCE: "reference",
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
    if len(starts) > 6:
        return f"The style changes in {len(starts)} places, first at paragraph {starts[0]}."
    listed = f"s {', '.join(starts[:-1])} and {starts[-1]}" if len(starts) > 1 else f" {starts[0]}"
    return f"The style changes at paragraph{listed}."


def probability_sentence(analysis: Analysis, manifest: Manifest) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return ""
    share = manifest.operating_point.get("multi_author_share")
    basis = f", if {share:.0%} of such documents have several" if share else " (not calibrated)"
    return f"Probability of several authors: {percent(analysis.multi_author_probability)}{basis}."


def caution(analysis: Analysis, manifest: Manifest) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return "This says nothing for or against several authors."
    if not manifest.settings.get("real_documents"):
        return (
            f"The {manifest.recipe} model is made for a benchmark and often flags real "
            f"single-author "
            "documents. Use the general model before drawing any conclusion about a person."
        )
    if analysis.verdict is Verdict.NO_CHANGE_FOUND:
        return "This does not prove one author: many changes are missed, short ones above all."
    rate = manifest.operating_point["false_alarm_rate"]
    return (
        f"This is a reason to look closer, not proof. About {100 * rate:g} in 100 single-author "
        "documents are flagged too, and several times as many of those that change subject or were "
        "written at different times. It does not detect machine-written text."
    )
