"""Tell English prose from other languages and from code, by its commonest words."""

from scd_ray.documents.sentences import may_end_paragraph

SHORTEST_PROSE = 100  # characters; the models were trained on nothing shorter

_ONLY_ENGLISH = frozenset(
    """the and of that it with you this not but they from which would can if there their what when
    were been your should about she his more than because it's don't i'm some our how""".split()
)
# These are common in Danish, Dutch, Polish or others too, so they count only beside the above.
_ENGLISH = _ONLY_ENGLISH | set("to for are be have or by at has will had we my all".split())
_FOREIGN = frozenset(
    """og er det som af av til ikke jeg med har på och att är inte een het niet zijn dat ik voor
    und der das ist nicht ich sie les des est une que pas los las una por não che nie się jest
    że je se na jsem care și""".split()
)


def is_english(text: str, least_share: float) -> bool:
    """Tell whether at least this share of a text's words is English, and few are foreign."""
    # The first third nearly always holds enough English words for the whole.
    opening = text[: len(text) // 3].lower().split()[:-1]
    is_enough = _count(opening, _ENGLISH) >= least_share * 3 * (len(opening) + 1)
    if is_enough and _FOREIGN.isdisjoint(opening) and not _ONLY_ENGLISH.isdisjoint(opening):
        return True
    words = text.lower().split()
    return _count(words, _ENGLISH) >= least_share * max(len(words), 1) and (
        _FOREIGN.isdisjoint(words) or _count(words, _FOREIGN) <= _count(words, _ONLY_ENGLISH) + 1
    )


def english_share(text: str) -> float:
    """Return the share of a text's words that are among the commonest in English."""
    words = text.lower().split()
    return _count(words, _ENGLISH) / max(len(words), 1)


def reads_as_prose(text: str) -> bool:
    """Tell whether text in the font or indent of code is prose, as a pasted passage often is."""
    is_whole = len(text) >= SHORTEST_PROSE and may_end_paragraph(text.rstrip())
    return is_whole and english_share(text) > 0.15


def _count(words: list[str], known: frozenset[str]) -> int:
    return sum(map(known.__contains__, words))
