"""Working out how a file's text is encoded. A guess that could garble it is refused instead."""

import codecs
import io
import re
from typing import IO

from core.errors import Refusal

BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
WINDOWS = "cp1252"
CHUNK = 2**20
# Western text has no long runs of accented letters; Cyrillic, Greek or Japanese read as Windows-1252 does.
OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4}")
UTF8_CHARACTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")


def detect_encoding(stream: IO[bytes]) -> str:
    """Reads the whole stream if it must: one accent on the last line can settle it."""
    head = stream.read(4096)
    stream.seek(0)
    for bom, encoding in BOMS:
        if head.startswith(bom):
            return encoding
    for encoding, high_bytes in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high_bytes.count(0) > len(head) / 4:
            return encoding
    if (line := _first_line_not_utf8(stream)) is None:
        return "utf-8-sig"
    stream.seek(0)
    while chunk := stream.read(CHUNK):
        if OTHER_SCRIPT.search(chunk) or UTF8_CHARACTER.search(chunk) or head.startswith(codecs.BOM_UTF8):
            raise Refusal(
                "bad_encoding",
                f"Line {line} is not UTF-8, and the file does not look like Windows-1252.",
                hint="Save it as UTF-8, or name its encoding with --encoding.",
                choice="encoding",
            )
    return WINDOWS


def decode(data: bytes) -> str:
    encoding = detect_encoding(io.BytesIO(data))
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise Refusal("bad_encoding", f"Byte {error.start} is not {encoding}. Save the file as UTF-8.") from None


def _first_line_not_utf8(stream: IO[bytes]) -> int | None:
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    try:
        while chunk := stream.read(CHUNK):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object.count(b"\n", 0, error.start)
    return None
