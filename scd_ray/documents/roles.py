"""Tell the writer's own English prose from headings, quotations, references, notes and the like."""

import re

from scd_ray.documents.document import Document, Role
from scd_ray.documents.english import SHORTEST_PROSE, WordCounts, reads_as_prose
from scd_ray.documents.sentences import ends_sentence

_YEAR = r"(?:1[5-9]\d\d|20\d\d|n\.d\.)"
_CAPTION = re.compile(
    r"(?:fig(?:ure|\.)?|table|chart|exhibit|listing) ?\d[\d.]*[a-z]? ?[.:\u2013\u2014-] ", re.I
)
_REFERENCES_TITLE = re.compile(
    r"[\d.# ]*(?:references?|bibliography|citations|(?:re)?sources|(?:works?|literature)(?= c))"
    r"(?: (?:list|cited|used|consulted))?:?",
    re.I,
)
_NOTES_TITLE = re.compile(r"[\d.# ]*(?:end ?|foot ?)?notes(?: and references)?:?", re.I)
_AUTHOR_AND_YEAR = re.compile(
    rf"[A-Z][\w' -]{{1,30}}, [A-Z]\.[^()]{{0,200}}\({_YEAR}[^()]{{0,20}}\)\. "
)
_REFERENCE = re.compile(
    rf"(?:\[\d+\] |(?:\d+\. )?[A-Z][\w'-]+(?: [A-Z][\w'-]+)?, "
    rf"(?:[A-Z]\.|[A-Z]\w+(?: [A-Z])?\. [\"A-Z]))"
    rf".{{0,400}}?\b{_YEAR}"
)
_DATED = re.compile(rf"\b{_YEAR}|https?://|www\.|\bdoi\b")
_NOTE = re.compile(r"\[(?:\^\w{1,20}\]:|Footnote\b)")
_NOTE_NUMBER = re.compile(
    r"[\[(]?(\d{1,3}|[ivx]{1,5}(?=[.)\]])|[*\u2020\u2021]{1,3})[.)\]]? ?(?=\D)"
)
# A note is called by its number in brackets, or by a bare one straight after a stop.
_NOTE_CALL = re.compile(r"\[(\d{1,3})\](?<=..\S\])|[a-z][.,;!?]\"?(\d{1,3})(?= |$)")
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
_DISPLAYED_FORMULA = re.compile(r"(?:\$\$.*\$\$|\\\[.*\\\]|\\begin\{.*\}) ?(?:\(\w{1,5}\)|[.,])?")
_PLAIN_WORD = re.compile(r"(?<!\S)[\"(]?[A-Za-z][a-z'-]+[\".,;:)]{0,2}(?!\S)")
_PAGE_LEADERS = re.compile(r"(?:\. ?){5}\d{1,4}$")
_LEAST_ENGLISH = 0.05  # the share of common English words in a paragraph of prose
_MOST_FIGURES = 0.4  # of the words of prose
_FEWEST_PLAIN_WORDS = 0.4  # of the words of prose that holds formulas


def roles_of(document: Document, paragraphs: list[str], counts: list[WordCounts]) -> list[Role]:
    """Give each paragraph its role, from the file's markup or else from its text.

    `paragraphs` are the document's, with plain quotes and single spaces, and `counts` are of
    their words.
    """
    roles: list[Role] = []
    section, previous = None, ""
    for at, text in enumerate(paragraphs):
        role = document.marked.get(at)
        if len(text) < 30 and _REFERENCES_TITLE.fullmatch(text):
            role, section = Role.HEADING, Role.REFERENCE
        elif len(text) < 30 and _NOTES_TITLE.fullmatch(text) and Role.PROSE in roles[-200:]:
            role, section = Role.HEADING, Role.NOTE
        elif section and role != Role.HEADING and _belongs_in(section, text, counts[at]):
            role = section
        else:
            role, section = role or _guess(text, previous, counts[at]), None
        roles.append(role)
        previous = text
    _mark_called_notes(paragraphs, roles)
    return roles


def _guess(text: str, previous: str, words: WordCounts) -> Role:
    """Guess a paragraph's role from its text, and from the paragraph before it."""
    if _CAPTION.match(text):
        return Role.CAPTION
    if len(text) < 600 and _is_reference(text, words):
        return Role.REFERENCE
    if text.startswith("[") and _NOTE.match(text):
        return Role.NOTE
    if text.startswith(("$$", "\\")) and _DISPLAYED_FORMULA.fullmatch(text):
        return Role.FORMULA
    if len(text) < SHORTEST_PROSE:
        return Role.SHORT
    if ("=" in text or "\\" in text) and _is_formula(text):
        return Role.FORMULA
    if _is_table(text):
        return Role.TABLE
    if _is_quotation(text, previous):
        return Role.QUOTATION
    return Role.PROSE if words.is_english(_LEAST_ENGLISH) else Role.NOT_ENGLISH


def _belongs_in(section: Role, text: str, words: WordCounts) -> bool:
    """Tell whether a paragraph under "Sources" or "Notes" is an entry there, and not prose."""
    if section is Role.NOTE:
        return bool(_NOTE_NUMBER.match(text)) or (len(text) < 400 and ends_sentence(text))
    if len(text) < 700 and (_REFERENCE.match(text) or _AUTHOR_AND_YEAR.match(text)):
        return True
    if _DATED.search(text):
        return len(text) < 700 and (len(text) < 250 or words.english_share < 0.22)
    return len(text) < 250 and not reads_as_prose(text)


def _mark_called_notes(paragraphs: list[str], roles: list[Role]) -> None:
    """Find notes that have no title: they start with a number by which earlier text calls them."""
    numbered = [at for at, text in enumerate(paragraphs) if text[:1] in "[(123456789"]
    called: set[str] = set()
    for at, text in enumerate(paragraphs[: numbered[-1] + 1] if numbered else ()):
        number = _NOTE_NUMBER.match(text)
        if number and number[1] in called and roles[at] in (Role.PROSE, Role.SHORT):
            roles[at] = Role.NOTE
            called.remove(number[1])
        elif roles[at] is Role.REFERENCE and number:
            called.discard(number[1])
        else:
            called.update(bracketed or bare for bracketed, bare in _NOTE_CALL.findall(text))


def _is_reference(text: str, words: WordCounts) -> bool:
    """Tell whether a paragraph has the shape of an entry in a bibliography."""
    if _REFERENCE.match(text) and words.english_share < 0.25:
        return True
    return "). " in text and bool(_AUTHOR_AND_YEAR.match(text))


def _is_formula(text: str) -> bool:
    return len(_PLAIN_WORD.findall(text)) < _FEWEST_PLAIN_WORDS * (text.count(" ") + 1)


def _is_table(text: str) -> bool:
    """Tell whether a paragraph is rows of numbers, or a line of a table of contents."""
    if text[-1].isdigit() and _PAGE_LEADERS.search(text[-20:]):
        return True
    encoded = text.encode(errors="ignore")
    figures = len(encoded) - len(encoded.translate(None, b"0123456789|"))
    if not figures or figures <= (most := _MOST_FIGURES * (text.count(" ") + 1)):
        return False
    return sum(not any(map(str.isalpha, word)) for word in text.split()) > most


def _is_quotation(text: str, previous: str) -> bool:
    """Tell whether a paragraph is mostly in quotes, or is cited or announced as a quotation."""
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
