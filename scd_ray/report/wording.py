"""The sentences that every view of an analysis shares."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from scd_ray.documents.document import Role
from scd_ray.models.analysis import Agreement, Analysis, Baseline, Evidence, Verdict, Verification
from scd_ray.models.manifest import Manifest

ROLE_NAMES = {role: role.value for role in Role if role is not Role.PROSE} | {
    Role.SHORT: "short line",
    Role.NOT_ENGLISH: "not English prose",
}
_BASELINES = {
    Baseline.MODEL: "the model's training texts",
    Baseline.ADAPTED: "the documents that the model was adapted to",
    Baseline.CORPUS: "all the writers' references",
}
_MOST_LISTED = 6


class Run(NamedTuple):
    """Paragraphs in a row by one author, numbered from 1."""

    author: int
    first: int
    last: int


def percent(probability: float) -> str:
    """Never 0% or 100%: no model here is that sure."""
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


def runs_of(authors: Sequence[int]) -> list[Run]:
    runs, first = [], 1
    for author, members in groupby(authors):
        runs.append(Run(author, first, first + len(list(members)) - 1))
        first = runs[-1].last + 1
    return runs


def differing_paragraphs(authors: Sequence[int], roles: Sequence[str] | None) -> str:
    """Name the paragraphs that are not by the author who has the most prose."""
    is_prose = [role == Role.PROSE for role in roles or [Role.PROSE] * len(authors)]
    main = Counter(a for a, counts in zip(authors, is_prose, strict=True) if counts).most_common(1)
    spans = []
    for author, first, last in runs_of(authors):
        own = [number for number in range(first, last + 1) if is_prose[number - 1]]
        if own and author != main[0][0]:
            spans.append(f"{own[0]} to {own[-1]}" if len(own) > 1 else str(own[0]))
    more = f" and {len(spans) - _MOST_LISTED} more" * (len(spans) > _MOST_LISTED)
    return ", ".join(spans[:_MOST_LISTED]) + more


def verdict_sentence(analysis: Analysis, number: Callable[[int], str] = str) -> str:
    """`number` writes a paragraph's number."""
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return f"Inconclusive: {analysis.reason}."
    runs = runs_of(analysis.paragraph_authors)
    starts = [at + 2 for at, change in enumerate(analysis.changes) if change]
    if analysis.verdict is Verdict.NO_CHANGE_FOUND:
        if not starts and analysis.multi_author_probability > 0.35:
            return "No change of style was found: there are some signs of one, but too few to flag."
        aside = ", though this model also marks changes between paragraphs" if starts else ""
        return f"No change of style was found in the document as a whole{aside}."
    if not starts:
        return "The document reads like the work of several authors, but no change could be placed."
    is_style = analysis.evidence != [Evidence.COHESION]
    if len(starts) == 2 and [run.author for run in runs] == [1, 2, 1]:
        _, first, last = runs[1]
        verb, rest = ("differ", " in style from") if is_style else ("stand", " apart from")
        if first == last:
            return f"Paragraph {number(first)} {verb}s{rest} the rest."
        return f"Paragraphs {number(first)} to {number(last)} {verb}{rest} the rest."
    subject = "The style changes" if is_style else "The text breaks"
    if len(starts) > _MOST_LISTED:
        return f"{subject} in {len(starts)} places, first at paragraph {number(starts[0])}."
    *others, last_start = map(number, starts)
    listed = f"s {', '.join(others)} and {last_start}" if others else f" {last_start}"
    return f"{subject} at paragraph{listed}."


def evidence_sentence(analysis: Analysis) -> str:
    if analysis.evidence == [Evidence.COHESION]:
        return (
            "Only a break in cohesion raised the flag: the parts share few words and turns of "
            "phrase. One writer who changes subject does that too."
        )
    if Evidence.COHESION in analysis.evidence:
        return "Both a gap in style and a break in cohesion raised the flag."
    return "A gap in style raised the flag." if analysis.evidence else ""


def probability_sentence(analysis: Analysis, manifest: Manifest | None) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return ""
    chance = f"Chance of several authors: {percent(analysis.multi_author_probability)}."
    share = manifest.operating_point.get("multi_author_share") if manifest else None
    if not share:
        return chance + " It is not calibrated." * bool(manifest)
    how_many = f"1 document in {1 / share:.0f}" if share <= 0.5 else f"{10 * share:.0f} in 10"
    return (
        f"{chance} That suits a pile in which {how_many} has several; where fewer do, it is less."
    )


def left_out_sentence(analysis: Analysis) -> str:
    """Name whatever is long enough to hide a passage by someone else."""
    words = Counter[Role]()
    for text, role in zip(analysis.paragraphs, analysis.paragraph_roles, strict=True):
        words[role] += len(text.split())
    small = {Role.HEADING, Role.SHORT} if analysis.unjudged_share < 0.1 else set()
    left_out = [role for role, _ in words.most_common() if role not in {Role.PROSE, *small}]
    parts = [f'{words[role]:,} words marked "{ROLE_NAMES[role]}"' for role in left_out]
    if not parts or analysis.verdict is Verdict.INCONCLUSIVE:
        return ""
    share = percent(analysis.unjudged_share)
    return f"{share} of the words were not judged, so check them yourself: {', '.join(parts)}."


def notice_sentences(notices: Sequence[str]) -> str:
    return " ".join(f"{notice[0].upper()}{notice[1:]}." for notice in notices)


def caution(analysis: Analysis, manifest: Manifest | None) -> str:
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return "This says nothing for or against several authors."
    if manifest and not manifest.for_real_documents:
        return (
            f"The {manifest.recipe} model is made for a benchmark and often flags real "
            "single-author documents. Use the general model before drawing any conclusion about "
            "a person."
        )
    if analysis.verdict is Verdict.NO_CHANGE_FOUND:
        return (
            "This does not prove one author: about half of all changes are missed, and most "
            "passages that were only polished."
        )
    some = (
        f"About {100 * manifest.operating_point['false_alarm_rate']:g} in 100"
        if manifest
        else "Some"
    )
    return (
        f"This is a reason to look closer, not proof. {some} single-author documents are flagged "
        "too, and more of those that change subject or were written at different times. It does "
        "not say who or what wrote a passage."
    )


def summary_sentences(analysis: Analysis, manifest: Manifest | None) -> list[str]:
    """Give what follows the verdict."""
    sentences = (
        evidence_sentence(analysis),
        probability_sentence(analysis, manifest),
        caution(analysis, manifest),
        left_out_sentence(analysis),
        notice_sentences(analysis.notices),
    )
    return [sentence for sentence in sentences if sentence]


def verification_sentences(found: Verification) -> list[str]:
    if found.other_author_probability is None:
        return [f"Against earlier work: inconclusive, since {found.reason}."]
    differs = found.verdict is Agreement.DIFFERS
    references = f"{found.references_used} earlier text{'s' * (found.references_used > 1)}"
    return [
        f"The document as a whole {'differs in style from' if differs else 'is consistent with'} "
        f"{references} by its writer.",
        f"Chance of another author: {percent(found.other_author_probability)}, measured from the "
        f"mean style of {_BASELINES[found.baseline]}.",
        "This is not proof: people write differently across years, genres and editors."
        if differs
        else "This does not prove the same author: more than half of other writers pass too.",
        *filter(None, [found.reason and f"Note: {found.reason}."]),
    ]
