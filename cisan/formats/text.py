"""From bytes to text."""

import re

from bs4 import UnicodeDammit

from cisan.model.errors import CisanError

# Tried after any byte order mark, the strictest first.
ENCODINGS = ["utf-8", "gb2312", "windows-1252"]
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


def decode(data: bytes) -> str:
    """Line endings stay as they are, since offsets count them."""
    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup
    if text is None or len(CONTROL.findall(text, 0, 4096)) > 1 + len(text[:4096]) / 20:
        raise CisanError("this is not text; save it as UTF-8")
    return text


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, which also breaks at characters that users' text may hold."""
    return re.split(r"\r\n|\r|\n", text)


def xml_safe(text: str) -> str:
    """XML cannot hold most control characters or half an emoji, even escaped."""
    return NOT_IN_XML.sub("\ufffd", text)
