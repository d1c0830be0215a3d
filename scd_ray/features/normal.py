"""Text without what the saving program decides: spacing, ligatures and the shape of quotes."""

import re
import unicodedata

_PLAIN = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb", '"'),
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", ""),
    "\u2010": "-",
}
_FANCY = re.compile(f"[{''.join(_PLAIN)}]")


def normalised(text: str) -> str:
    if not text.isascii():
        text = _FANCY.sub(lambda match: _PLAIN[match[0]], unicodedata.normalize("NFKC", text))
    return text.strip() if text.isprintable() and "  " not in text else " ".join(text.split())
