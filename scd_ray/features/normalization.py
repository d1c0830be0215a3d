"""Remove from text what the saving program decides: spacing, ligatures, the shape of quotes."""

import re
import unicodedata

_PLAIN = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"'),
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", ""),
    "\u2010": "-",
}
_FANCY = re.compile(f"[{''.join(_PLAIN)}]")
_DASH = re.compile("[\u2012-\u2015]+|--+")
_MARKS = str.maketrans("_", " ", "`*")


def normalized(text: str) -> str:
    """Return the text with plain quotes, plain letters and single spaces."""
    if not text.isascii():
        text = _FANCY.sub(lambda match: _PLAIN[match[0]], unicodedata.normalize("NFKC", text))
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())


def without_typography(text: str) -> str:
    """Write every dash alike and drop Markdown's marks, which tell only of the source.

    The text must be normalized already.
    """
    if "--" in text or not text.isascii():
        text = _DASH.sub(" - ", text)
    if "`" in text or "*" in text or "_" in text:
        text = text.translate(_MARKS)
    return " ".join(text.split()) if "  " in text else text.strip()
