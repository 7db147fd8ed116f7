"""Parquet, read a batch at a time. Its values come out as JSON would hold them."""

import io
import struct
import uuid
from collections.abc import Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from typing import IO, Any

from core.errors import Refusal
from judges.importers.rows import Row

MAGIC = b"PAR1"
PANDAS_INDEX = "__index_level_0__"
BATCH_ROWS = 32  # A long text that repeats is stored once, but unpacked for each row of a batch.


def parquet_rows(stream: IO[bytes]) -> Iterator[Row]:
    stream.seek(-len(MAGIC), io.SEEK_END)
    if stream.read() != MAGIC:
        raise Refusal("unreadable_file", "The file is Parquet that is cut short or encrypted.")
    for number, record in enumerate(_records(stream), 1):
        yield Row(number, {"index" if name == PANDAS_INDEX else name: _plain(value) for name, value in record.items()})


def _records(stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    from arro3.io import read_parquet

    try:
        for batch in read_parquet(stream, batch_size=BATCH_ROWS):
            yield from batch.to_struct_array().to_pylist()
    except (GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # The library reports some damage as a panic, which is no Exception.
        raise Refusal("unreadable_file", f"The file is Parquet that cannot be read: {error}") from None


def _plain(value: Any) -> Any:
    match value:
        case float() if abs(value) <= 100 and struct.unpack("f", struct.pack("f", value)) == (value,):
            return float(f"{value:.7g}")  # In 32 bits, 0.7 is 0.69999999, which would miss a pass mark of 0.7.
        case dict():
            return {key: _plain(inner) for key, inner in value.items()}
        case [tuple(), *_]:  # A map.
            return {str(key): _plain(inner) for key, inner in value}
        case list():
            return [_plain(inner) for inner in value]
        case date() | time():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Decimal():
            return int(value) if value == int(value) else float(value)
        case bytes():
            return _text(value)
    return value


def _text(raw: bytes) -> str | None:
    """Some writers store text as bytes. Of other bytes, only a UUID is of any use."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return str(uuid.UUID(bytes=raw)) if len(raw) == 16 else None
