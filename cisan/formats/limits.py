"""Limits far above real use. Each is checked before the work that it guards."""

from io import BytesIO
from typing import Any
from zipfile import ZipFile

from cisan.model.errors import CisanError

MEBIBYTE = 1 << 20
LARGEST_FILE = 1024 * MEBIBYTE
LARGEST_UNPACKED = {".zip": 512 * MEBIBYTE, ".xlsx": 512 * MEBIBYTE, ".docx": 64 * MEBIBYTE}
LONGEST_TEXT = 10_000_000
DEEPEST_JSON = 100


def check_file_size(size: int) -> None:
    if size > LARGEST_FILE:
        raise CisanError(f"it is larger than {LARGEST_FILE // MEBIBYTE} MiB; split it")


def check_unpacked_size(data: bytes, suffix: str) -> None:
    """`zipfile` reads no more than a member declares, so the declared sizes can be trusted."""
    with ZipFile(BytesIO(data)) as archive:
        unread_pictures = ("word/media/", "xl/media/") if suffix != ".zip" else ()
        size = sum(member.file_size for member in archive.infolist() if not member.filename.startswith(unread_pictures))
    if size > LARGEST_UNPACKED[suffix]:
        raise CisanError(f"it unpacks to more than {LARGEST_UNPACKED[suffix] // MEBIBYTE} MiB; split it")


def check_length(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise CisanError(f"this text has more than {LONGEST_TEXT:,} characters; split it")


def check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(DEEPEST_JSON + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)]
    raise CisanError(f"this JSON is nested more than {DEEPEST_JSON} levels deep; flatten it")
