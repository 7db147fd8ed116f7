"""JSON and JSON Lines. Lines and top-level arrays are streamed; any other document is read whole."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from core.errors import Refusal
from core.validation import load_json, too_deep
from judges.importers.headers import is_telling
from judges.importers.rows import Row

CHUNK = 2**20
LARGEST_ITEM = 2**27
GAP = re.compile(r"[\s,]*")


def json_rows(text: IO[str]) -> Iterator[Row]:
    line, first = 1, text.read(1)
    while first.isspace():
        line, first = line + (first == "\n"), text.read(1)
    if first == "[":
        return _items_as_rows(_array(text, line))
    opening = first + text.readline()
    following = next((later for later in text if later.strip()), "")
    text.seek(0)
    if following and (_is_object(opening) or _is_object(following)) and opening.strip() != "{":
        return _lines(text)
    return iter([_row(line, load_json(text.read()))])


def _is_object(line: str) -> bool:
    try:
        return isinstance(load_json(line), dict)
    except Refusal:
        return False


def _row(line: int, value: Any) -> Row:
    return Row(line, value) if isinstance(value, dict) else Row(line, {}, "It is not a JSON object.")


def _lines(text: IO[str]) -> Iterator[Row]:
    for number, line in enumerate(text, 1):
        if line.strip():
            try:
                yield _row(number, load_json(line))
            except Refusal as refusal:
                yield Row(number, {}, refusal.detail.replace("line 1 column", "column"))


def _items_as_rows(items: Iterator[tuple[int, Any]]) -> Iterator[Row]:
    """In an array of arrays, the first is the header if it reads like one. Otherwise columns are numbered from 0."""
    names: list[str] | None = None
    for position, (line, item) in enumerate(items):
        if position == 0 and isinstance(item, list):
            is_header = all(isinstance(cell, str) for cell in item) and is_telling(item)
            names = item if is_header else [str(number) for number in range(len(item))]
            if is_header:
                continue
        if names is None or not isinstance(item, list):
            yield _row(line, item)
        elif len(item) == len(names):
            yield Row(line, dict(zip(names, item, strict=True)))
        else:
            yield Row(line, {}, f"It has {len(item)} values, and the first row has {len(names)}.")


def _array(text: IO[str], line: int) -> Iterator[tuple[int, Any]]:
    decoder, buffer, at = json.JSONDecoder(), "", 0
    while True:
        chunk = text.read(max(CHUNK, len(buffer) - at))
        buffer, at = buffer[at:] + chunk, 0
        while True:
            start = GAP.match(buffer, at).end()  # type: ignore[union-attr]
            line, at = line + buffer.count("\n", at, start), start
            if buffer.startswith("]", at):
                if (buffer[at + 1 :] + text.read(CHUNK)).strip():
                    raise Refusal("invalid_json", f"Not valid JSON: there is more after the array ends on line {line}.")
                return
            try:
                value, end = decoder.raw_decode(buffer, at)
            except RecursionError:
                raise too_deep() from None
            except ValueError as error:
                if chunk and len(buffer) - at < LARGEST_ITEM:
                    break  # The item may go on in the next chunk.
                cause = getattr(error, "msg", error)
                raise Refusal("invalid_json", f"Not valid JSON in the item on line {line}: {cause}.") from None
            yield line, value
            line, at = line + buffer.count("\n", at, end), end
