"""Put an analysis into the sentences that the terminal and the HTML pages share."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress, groupby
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
_SOME_SIGNS = 0.35  # a probability of several authors that is mentioned even without a flag
_SMALL_UNJUDGED_SHARE = 0.1  # of the words; below it, headings and short lines go unmentioned


class Run(NamedTuple):
    """Paragraphs in a row by one author, numbered from 1."""

    author: int
    first: int
    last: int


def percent(probability: float) -> str:
    """Format a probability as a percentage, but never as 0% or 100%: no model is that sure."""
    if probability < 0.005:
        return "<1%"
    if probability > 0.995:
        return ">99%"
    return f"{probability:.0%}"


def runs_by_level(authors: Sequence[int]) -> list[Run]:
    """Group consecutive paragraphs by their author."""
    runs = []
    first = 1
    for author, members in groupby(authors):
        runs.append(Run(author, first, first + len(list(members)) - 1))
        first = runs[-1].last + 1
    return runs


def differing_paragraphs(authors: Sequence[int], roles: Sequence[str] | None) -> str:
    """List the paragraphs that are not by the author with the most prose, as in "3 to 4, 9"."""
    is_prose = [role == Role.PROSE for role in roles or [Role.PROSE] * len(authors)]
    prose_counts = Counter(compress(authors, is_prose))
    main_author = max(prose_counts, key=prose_counts.__getitem__, default=None)
    spans = []
    for run in runs_by_level(authors):
        numbers = [number for number in range(run.first, run.last + 1) if is_prose[number - 1]]
        if numbers and run.author != main_author:
            spans.append(f"{numbers[0]} to {numbers[-1]}" if len(numbers) > 1 else str(numbers[0]))
    listed = ", ".join(spans[:_MOST_LISTED])
    if len(spans) > _MOST_LISTED:
        return f"{listed} and {len(spans) - _MOST_LISTED} more"
    return listed


def verdict_sentence(analysis: Analysis, format_number: Callable[[int], str] = str) -> str:
    """Return the sentence that gives the verdict and says where the changes are.

    `format_number` writes each paragraph's number, so that a page can make it a link.
    """
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return f"Inconclusive: {analysis.reason}."
    starts = [at + 2 for at, change in enumerate(analysis.changes) if change]  # numbered from 1
    if analysis.verdict is Verdict.NO_CHANGE_FOUND:
        if not starts and analysis.multi_author_probability > _SOME_SIGNS:
            return "No change of style was found: there are some signs of one, but too few to flag."
        aside = ", though this model also marks changes between paragraphs" if starts else ""
        return f"No change of style was found in the document as a whole{aside}."
    if not starts:
        return "The document reads like the work of several authors, but no change could be placed."
    is_style = analysis.evidence != [Evidence.COHESION]
    runs = runs_by_level(analysis.paragraph_authors)
    if len(starts) == 2 and [run.author for run in runs] == [1, 2, 1]:
        return _insertion_sentence(runs[1], is_style, format_number)
    subject = "The style changes" if is_style else "The text breaks"
    numbers = list(map(format_number, starts))
    if len(numbers) == 1:
        return f"{subject} at paragraph {numbers[0]}."
    if len(numbers) > _MOST_LISTED:
        return f"{subject} in {len(numbers)} places, first at paragraph {numbers[0]}."
    return f"{subject} at paragraphs {', '.join(numbers[:-1])} and {numbers[-1]}."


def _insertion_sentence(run: Run, is_style: bool, format_number: Callable[[int], str]) -> str:
    """Return the verdict on a document in which one passage stands within another author's text."""
    first, last = format_number(run.first), format_number(run.last)
    if run.first == run.last:
        verb = "differs in style" if is_style else "stands apart"
        return f"Paragraph {first} {verb} from the rest."
    verb = "differ in style" if is_style else "stand apart"
    return f"Paragraphs {first} to {last} {verb} from the rest."


def evidence_sentence(analysis: Analysis) -> str:
    """Say which kind of evidence raised the flag, or nothing if none is known."""
    if analysis.evidence == [Evidence.COHESION]:
        return (
            "Only a break in cohesion raised the flag: the parts share few words and turns of "
            "phrase. One writer who changes subject does that too."
        )
    if Evidence.COHESION in analysis.evidence:
        return "Both a gap in style and a break in cohesion raised the flag."
    return "A gap in style raised the flag." if analysis.evidence else ""


def probability_sentence(analysis: Analysis, manifest: Manifest | None) -> str:
    """Give the chance of several authors, and the base rate for which it is calibrated."""
    if analysis.verdict is Verdict.INCONCLUSIVE:
        return ""
    chance = f"Chance of several authors: {percent(analysis.multi_author_probability)}."
    share = manifest.operating_point.get("multi_author_share") if manifest else None
    if not share:
        return f"{chance} It is not calibrated." if manifest else chance
    if share <= 0.5:
        how_many = f"1 document in {1 / share:.0f} has"
    else:
        how_many = f"{10 * share:.0f} documents in 10 have"
    return f"{chance} That suits a pile in which {how_many} several; where fewer do, it is less."


def left_out_sentence(analysis: Analysis) -> str:
    """Say how much text was not judged, naming each kind that could hide someone else's work."""
    words = Counter[Role]()
    for text, role in zip(analysis.paragraphs, analysis.paragraph_roles, strict=True):
        words[role] += len(text.split())
    unmentioned = {Role.PROSE}
    if analysis.unjudged_share < _SMALL_UNJUDGED_SHARE:
        unmentioned |= {Role.HEADING, Role.SHORT}
    left_out = [role for role, _ in words.most_common() if role not in unmentioned]
    parts = [f'{words[role]:,} words marked "{ROLE_NAMES[role]}"' for role in left_out]
    if not parts or analysis.verdict is Verdict.INCONCLUSIVE:
        return ""
    share = percent(analysis.unjudged_share)
    return f"{share} of the words were not judged, so check them yourself: {', '.join(parts)}."


def notice_sentences(notices: Sequence[str]) -> str:
    """Turn each notice into a sentence, and join them."""
    return " ".join(f"{notice[0].upper()}{notice[1:]}." for notice in notices)


def caution(analysis: Analysis, manifest: Manifest | None) -> str:
    """Say what the verdict does not prove."""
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
    some = "Some"
    if manifest:
        some = f"About {100 * manifest.operating_point['false_alarm_rate']:g} in 100"
    return (
        f"This is a reason to look closer, not proof. {some} single-author documents are flagged "
        "too, and more of those that change subject or were written at different times. It does "
        "not say who or what wrote a passage."
    )


def summary_sentences(analysis: Analysis, manifest: Manifest | None) -> list[str]:
    """Return the sentences that follow the verdict and explain it."""
    sentences = (
        evidence_sentence(analysis),
        probability_sentence(analysis, manifest),
        caution(analysis, manifest),
        left_out_sentence(analysis),
        notice_sentences(analysis.notices),
    )
    return [sentence for sentence in sentences if sentence]


def verification_sentences(verification: Verification) -> list[str]:
    """Return the sentences on how a document compares with its writer's earlier work."""
    if verification.other_author_probability is None:
        return [f"Against earlier work: inconclusive, since {verification.reason}."]
    if verification.verdict is Agreement.DIFFERS:
        relation = "differs in style from"
        caveat = "This is not proof: people write differently across years, genres and editors."
    else:
        relation = "is consistent with"
        caveat = "This does not prove the same author: more than half of other writers pass too."
    texts = "texts" if verification.references_used > 1 else "text"
    sentences = [
        f"The document as a whole {relation} {verification.references_used} earlier {texts} "
        "by its writer.",
        f"Chance of another author: {percent(verification.other_author_probability)}, measured "
        f"from the mean style of {_BASELINES[verification.baseline]}.",
        caveat,
    ]
    if verification.reason:
        sentences.append(f"Note: {verification.reason}.")
    return sentences
