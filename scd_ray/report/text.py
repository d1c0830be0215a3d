"""Make users' text safe to show in a terminal or on a page."""

import re

# These would reorder the text that follows. Hebrew and Arabic read rightly without them.
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
# Control characters, and the halves of characters that no output can hold.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def safe_to_show(text: str) -> str:
    """Return the text on one line, with any character that a terminal would obey escaped."""
    shown = _DIRECTION_CONTROLS.sub("", text)
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), shown)
