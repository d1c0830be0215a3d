"""Undo the swapping of Latin letters for Cyrillic or Greek ones that look the same."""

import re
import unicodedata

_BY_NAME = {
    "CYRILLIC SMALL LETTER": """A a, IE e, O o, ER p, ES c, U y, HA x, DZE s, JE j, SHHA h, QA q,
        WE w, KOMI DE d, BYELORUSSIAN-UKRAINIAN I i, PALOCHKA l""",
    "CYRILLIC CAPITAL LETTER": """A A, VE B, IE E, KA K, EM M, EN H, O O, ER P, ES C, TE T, U Y,
        HA X, DZE S, JE J, BYELORUSSIAN-UKRAINIAN I I""",
    "GREEK SMALL LETTER": "OMICRON o, NU v, IOTA i, RHO p, UPSILON u",
    "GREEK CAPITAL LETTER": """ALPHA A, BETA B, EPSILON E, ZETA Z, ETA H, IOTA I, KAPPA K, MU M,
        NU N, OMICRON O, RHO P, TAU T, UPSILON Y, CHI X""",
    "ARMENIAN SMALL LETTER": "OH o, SEH u, VO n, HO h",
}
_LATIN = {
    ord(unicodedata.lookup(f"{script} {entry[:-2]}")): entry[-1]
    for script, entries in _BY_NAME.items()
    for entry in map(str.strip, entries.split(","))
}
_LOOKALIKE = f"[{''.join(map(chr, _LATIN))}]"
_ANY = re.compile(_LOOKALIKE)
_BESIDE_LATIN = re.compile(f"[A-Za-z]{_LOOKALIKE}|{_LOOKALIKE}[A-Za-z]")
_FEWEST_MIXED = 3  # a formula or a unit may mix scripts once or twice


def has_lookalikes(text: str) -> bool:
    """Tell whether several of a paragraph's words mix such letters with Latin ones."""
    if text.isascii() or not _ANY.search(text):
        return False
    return len(_BESIDE_LATIN.findall(text)) >= _FEWEST_MIXED


def in_latin_letters(text: str) -> str:
    """Replace each look-alike letter with the Latin one that it stands for."""
    return text.translate(_LATIN)
