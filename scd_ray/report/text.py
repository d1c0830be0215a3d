"""Users' text, made safe to show."""

import re

# Control characters, those that reorder text, and the halves of characters that no output can hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """On one line, with anything that a terminal would obey spelt out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
