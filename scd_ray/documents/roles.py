"""Which paragraphs are the writer's own English prose, and whether there is enough of it."""

import re

from scd_ray.documents.document import Document, Role
from scd_ray.documents.wrapping import ends_sentence

FEWEST_WORDS = 80
NOT_ENGLISH = "the text is not English prose"
_SHORTEST_PROSE = 100  # characters; the models were trained on nothing shorter

# Common in English and, unlike "in", "a" or "is", rare in its neighbours.
_ENGLISH_WORDS = """the and to of that it for with you this are be have not but they from or by at
    which would can if has there their what when will were been your should about she his had we
    my more than because it's don't i'm some all our how"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
_YEAR = r"(?:1[5-9]\d\d|20\d\d|n\.d\.)"
_CAPTION = re.compile(
    r"(?:fig(?:ure|\.)?|table|chart|exhibit|listing) ?\d[\d.]*[a-z]? ?[.:\u2013\u2014-] ", re.I
)
_REFERENCES_TITLE = re.compile(
    r"[\d.# ]*(?:references?|bibliography|citations|(?:re)?sources|(?:works?|literature)(?= c))"
    r"(?: (?:list|cited|used|consulted))?:?",
    re.I,
)
_AUTHOR_AND_YEAR = re.compile(
    rf"[A-Z][\w' -]{{1,30}}, [A-Z]\.[^()]{{0,200}}\({_YEAR}[^()]{{0,20}}\)\. "
)
_REFERENCE = re.compile(
    rf"(?:\[\d+\] |(?:\d+\. )?[A-Z][\w'-]+(?: [A-Z][\w'-]+)?, "
    rf"(?:[A-Z]\.|[A-Z]\w+(?: [A-Z])?\. [\"A-Z]))"
    rf".{{0,400}}?\b{_YEAR}"
)
_DATED = re.compile(rf"\b{_YEAR}|https?://|www\.|\bdoi\b")
# A source given after the full stop, not before it, is how the style guides end a block quotation.
_CITED_AFTER_STOP = re.compile(r"""[.!?"] \((?!See\b)[^()]{0,60}\d[a-z]?\)$""")
_CITED = re.compile(r"(?:\([^()]{0,60}\d[a-z]?\)|\[\d+\])\.?$")
_ANNOUNCES = re.compile(
    r"\b(?:writes?|wrote|says?|said|states?|stated|puts? it|notes?|noted|argues?|argued|observes?|"
    r"observed|explains?|explained|concludes?|concluded|remarks?|remarked|describes?|described|"
    r"reads?|words|passage|quote[sd]?|quotation|according to)\b[^.!?]{0,120}:$",
    re.I,
)
_SINGLE_QUOTED = re.compile(r"'(?:[^']|(?<=\w)'(?=\w))+'\.?(?: ?\([^()]{1,60}\)\.?)?")


def roles_of(document: Document, paragraphs: list[str]) -> list[Role]:
    """`paragraphs` are the document's, with plain quotes and single spaces."""
    roles, in_references, previous = [], False, ""
    for at, text in enumerate(paragraphs):
        role = document.marked.get(at)
        if len(text) < 30 and _REFERENCES_TITLE.fullmatch(text):
            role, in_references = Role.HEADING, True
        elif in_references and role != Role.HEADING and _may_be_reference(text):
            role = Role.REFERENCE
        else:
            role, in_references = role or _guess(text, previous), False
        roles.append(role)
        previous = text
    return roles


def why_inconclusive(paragraphs: list[str], prose: list[str]) -> str | None:
    """Why the document cannot be judged on this part of its paragraphs, if it cannot."""
    sample = " ".join(text[:600] for text in paragraphs[:: len(paragraphs) // 40 + 1])
    if len(sample) >= _SHORTEST_PROSE and not _is_english(sample, 0.08):
        return NOT_ENGLISH
    if len(prose) < 2:
        return (
            "too little text to compare: at least two paragraphs of the writer's prose are needed"
        )
    if sum(text.count(" ") + 1 for text in prose) < FEWEST_WORDS:
        return f"too little text: at least {FEWEST_WORDS} words of prose are needed"
    return None


def reads_as_prose(text: str) -> bool:
    """For text set as code is: a pasted passage often has just such a font or indent."""
    return (
        len(text) >= _SHORTEST_PROSE
        and ends_sentence(text.rstrip())
        and _english_share(text) > 0.15
    )


def _guess(text: str, previous: str) -> Role:
    if _CAPTION.match(text):
        return Role.CAPTION
    if len(text) < 600 and (
        _AUTHOR_AND_YEAR.match(text) or (_REFERENCE.match(text) and _english_share(text) < 0.25)
    ):
        return Role.REFERENCE
    if len(text) < _SHORTEST_PROSE:
        return Role.SHORT
    if _is_quotation(text, previous):
        return Role.QUOTATION
    return Role.PROSE if _is_english(text, 0.05) else Role.NOT_ENGLISH


def _may_be_reference(text: str) -> bool:
    """A section called "Sources" may also be plain prose."""
    if len(text) < 700 and (_REFERENCE.match(text) or _AUTHOR_AND_YEAR.match(text)):
        return True
    if _DATED.search(text):
        return len(text) < 700 and (len(text) < 250 or _english_share(text) < 0.22)
    return len(text) < 250 and not reads_as_prose(text)


def _is_quotation(text: str, previous: str) -> bool:
    if (
        '"' in text
        and sum(map(len, text.split('"')[1::2])) > 0.6 * len(text)
        and text.count('"') > 1
    ):
        return True
    if text[0] == "'" and _SINGLE_QUOTED.fullmatch(text):
        return True
    if text[-1] == ")" and _CITED_AFTER_STOP.search(text[-80:]):
        return True
    return previous.endswith(":") and bool(
        _ANNOUNCES.search(previous[-160:]) or _CITED.search(text[-80:])
    )


def _is_english(text: str, least_share: float) -> bool:
    """Its first third nearly always holds enough English words for the whole."""
    words = text[: len(text) // 3].lower().split()[:-1]
    enough = _count_english(words) >= least_share * (text.count(" ") + 1)
    return enough or _english_share(text) >= least_share


def _english_share(text: str) -> float:
    words = text.lower().split()
    return _count_english(words) / max(len(words), 1)


def _count_english(words: list[str]) -> int:
    return sum(map(_ENGLISH.__contains__, words))
