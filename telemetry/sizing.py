"""Sizing up a request before it is parsed. Two bytes of protobuf can become a span that fills hundreds."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError

from core import limits
from core.errors import TooLarge
from core.validation import too_many_values

LEAST_BYTES = 1024  # That a part is taken to fill, so that a limit on bytes is one on rows too.
RECORD_LISTS = {
    *("resource_spans", "resourceSpans", "scope_spans", "scopeSpans", "spans"),
    *("resource_logs", "resourceLogs", "scope_logs", "scopeLogs", "log_records", "logRecords"),
}
SMALL_BYTES = 2**20  # No smaller body can do harm, so the usual batch is not read twice.
VARINT, LENGTH = 0, 2
FIXED_WIDTHS = {1: 8, 5: 4}


def require_room(total: int) -> None:
    if total > limits.TELEMETRY_REQUEST_BYTES:
        most = limits.TELEMETRY_REQUEST_BYTES // 2**20
        detail = f"A request is limited to {most} MiB, where each record, score and text counts as at least 1 KiB."
        raise TooLarge("batch_too_large", f"{detail} Send smaller batches.")


def check_json(document: dict[str, Any]) -> None:
    records, level = 0, [document]
    while level:
        lists = [inner for one in level for key, inner in one.items() if key in RECORD_LISTS and type(inner) is list]
        records += sum(map(len, lists))
        require_room(records * LEAST_BYTES)
        level = [item for items in lists for item in items if isinstance(item, dict)]


def check_protobuf(body: bytes, descriptor: Any) -> None:
    values = records = 0
    waiting = [(descriptor.fields_by_number, 0, len(body))] if len(body) > SMALL_BYTES else []
    while waiting:
        known, start, end = waiting.pop()
        for number, inner_start, inner_end in _fields(body, start, end):
            values += 1
            if values > limits.REQUEST_VALUES:
                raise too_many_values()
            if (field := known.get(number)) and field.message_type:
                if field.name in RECORD_LISTS:
                    records += 1
                    require_room(records * LEAST_BYTES)
                if inner_start < inner_end:
                    waiting.append((field.message_type.fields_by_number, inner_start, inner_end))


def _fields(body: bytes, at: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Give the number of each field in one message, and where its content starts and ends. A number has none."""
    while at < end:
        tag, at = _varint(body, at)
        kind, length = tag & 7, 0
        if kind == LENGTH:
            length, at = _varint(body, at)
        elif kind == VARINT:
            _, at = _varint(body, at)
        elif kind in FIXED_WIDTHS:
            at += FIXED_WIDTHS[kind]
        else:
            raise DecodeError(f"OTLP has no wire type {kind}")
        if at + length > end:
            raise DecodeError("A field is cut short")
        yield tag >> 3, at, at + length
        at += length


def _varint(body: bytes, at: int) -> tuple[int, int]:
    if at < len(body) and body[at] < 0x80:  # Nearly all are this short.
        return body[at], at + 1
    value = 0
    for place, byte in enumerate(body[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise DecodeError("A number is cut short")
