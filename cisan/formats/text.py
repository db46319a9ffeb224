"""From bytes to text."""

import re

from bs4 import UnicodeDammit

from cisan.model.errors import CisanError

# Tried after any byte order mark, the strictest first.
ENCODINGS = ["utf-8", "gb2312", "windows-1252"]
CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


def decode(data: bytes) -> str:
    """Line endings stay as they are, since offsets count them."""
    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup
    if text is None or len(CONTROL.findall(text, 0, 4096)) > 1 + len(text[:4096]) / 20:
        raise CisanError("this is not text; save it as UTF-8")
    return text
