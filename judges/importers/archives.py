"""Inspect's `.eval` logs: a zip with one JSON member for each sample."""

import sys
from collections.abc import Iterator
from typing import IO

from core.errors import Refusal
from core.validation import load_json
from judges.importers.bounded import few_enough_values
from judges.importers.rows import Row

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # A run that never finished has only the second.
LARGEST_MEMBER = 2**28
DAMAGE = (zipfile.BadZipFile, ZstdError, RuntimeError, ValueError)


def inspect_archive(stream: IO[bytes]) -> Iterator[Row] | None:
    """Each sample as a JSON log of its own, or None if the zip is something else, such as a workbook."""
    try:
        archive = zipfile.ZipFile(stream)
    except DAMAGE:
        raise Refusal("unreadable_file", "The file is a workbook or zip that is damaged or cut short.") from None
    names = list(dict.fromkeys(archive.namelist()))  # A sample that was run again is stored twice; the last is read.
    if not set(HEADERS) & set(names):
        return None
    samples = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
    return (Row(number, {"eval": {}, "samples": [_member(archive, name)]}) for number, name in enumerate(samples, 1))


def _member(archive: zipfile.ZipFile, name: str) -> object:
    if archive.getinfo(name).file_size > LARGEST_MEMBER:
        raise Refusal("unreadable_file", f"The log's {name} is over the limit of {LARGEST_MEMBER // 2**20} MiB.")
    try:
        return load_json(few_enough_values(archive.read(name).decode("utf-8-sig"), LARGEST_MEMBER // 2))
    except DAMAGE as error:
        raise Refusal("unreadable_file", f"The log's {name} is damaged: {error}") from None
