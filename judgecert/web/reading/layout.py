"""Laying out one part of a response as HTML, within a budget that keeps the largest ones quick."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from judgecert.web.reading import markdown
from judgecert.web.reading.characters import visible
from judgecert.web.reading.decoding import Number, decoded, on_one_line
from judgecert.web.reading.shapes import Kind, Shape, is_empty, is_spoken, paired_turn, shape_of

# Past any of these, the rest is still shown, as plain text.
MOST_VALUES, MOST_MARKDOWN, DEEPEST = 4_000, 40_000, 16
BASE64 = re.compile(r"(?:data:[\w/+.-]+;base64,)?[A-Za-z0-9+/]{500,}={0,2}")
HEADINGS = {Kind.TURN: "", Kind.CALL: "Calls", Kind.RESULT: "Result", Kind.REASONING: "Reasoning"}
ASKERS = ("user", "human", "customer")
PREAMBLE_KEYS = ("system", "instructions", "system_instruction", "systemInstruction", "tools")


class Place(NamedTuple):
    """Where in a part a value stands."""

    depth: int = 0
    among_texts: bool = False  # In a turn or the grounding, where an object with a `text` is that text.
    verbatim: bool = False  # In a tool's arguments, where a star is not emphasis.

    def deeper(self, **changes: bool) -> "Place":
        return self._replace(depth=self.depth + 1, **changes)


class Layout:
    """Lays out one part. Its text goes through `write`, which must escape it."""

    def __init__(self, write: Callable[[str], str] = visible) -> None:
        self._write = write
        self._values_left, self._markdown_left = MOST_VALUES, MOST_MARKDOWN

    def html(self, value: Any, place: Place) -> str:
        self._values_left -= 1
        if place.depth > DEEPEST or self._values_left < 0:
            return self._plain(value if isinstance(value, str) else on_one_line(value))
        value = decoded(value)
        if is_empty(value) or isinstance(value, Number) or not isinstance(value, str | list | dict):
            return f"<code>{self._write(on_one_line(value))}</code>"
        if isinstance(value, str):
            return self._text(value, place)
        if isinstance(value, list):
            return self._list(value, place)
        if not place.verbatim and (shape := shape_of(value, among_texts=place.among_texts)):
            return self._shape(shape, place)
        return self._fields(list(value.items()), place)

    def _plain(self, text: str) -> str:
        return f'<div class="text">{self._write(text)}</div>'

    def _text(self, text: str, place: Place) -> str:
        if BASE64.fullmatch(text):
            summary = f"{len(text):,} characters of Base64"
            return f'<details><summary>{summary}</summary><div class="text">{visible(text)}</div></details>'
        if not place.verbatim and len(text) <= self._markdown_left:
            self._markdown_left -= len(text)
            if html := markdown.as_html(text, self._write):
                return f'<div class="prose">{html}</div>'
        return self._plain(text)

    def _list(self, items: list[Any], place: Place) -> str:
        if not place.verbatim and (turn := paired_turn(items)):
            return self._shape(turn, place)
        if not any(isinstance(one, list | dict) or type(one) is str for one in items):
            return f"<code>{self._write(on_one_line(items))}</code>"
        if not place.verbatim and is_spoken([decoded(one) for one in items[:3]]):
            return "".join(self._each(items, place.deeper()))
        return f'<ol class="passages">{"".join(f"<li>{one}</li>" for one in self._each(items, place.deeper()))}</ol>'

    def _each(self, items: list[Any], place: Place) -> Iterable[str]:
        for at, one in enumerate(items):
            if self._values_left <= 0:
                yield self._plain("\n".join(map(on_one_line, items[at:])))
                return
            yield self.html(one, place)

    def _fields(self, pairs: list[tuple[str, Any]], place: Place) -> str:
        html, inner = [], place.deeper(among_texts=place.among_texts and place.depth == 0)
        for at, (key, value) in enumerate(pairs):
            if self._values_left <= 0:
                html.append(f"<div><dt>…</dt><dd>{self._plain(_as_lines(pairs[at:]))}</dd></div>")
                break
            html.append(f"<div><dt>{visible(key)}</dt><dd>{self.html(value, inner)}</dd></div>")
        return f'<dl class="keyed">{"".join(html)}</dl>' if html else ""

    def _shape(self, shape: Shape, place: Place) -> str:
        is_tool = shape.kind in (Kind.CALL, Kind.RESULT)
        inner = place.deeper(among_texts=not is_tool, verbatim=shape.kind == Kind.CALL)
        before = self._rest([pair for pair in shape.rest if pair[0] in PREAMBLE_KEYS], place)
        body = "".join(html for one in shape.body for html in self._each(_parts_of(one, shape.kind), inner))
        html = before + body + self._rest([pair for pair in shape.rest if pair[0] not in PREAMBLE_KEYS], place)
        if shape.kind not in HEADINGS:
            return html
        title = f"<code>{visible(shape.title)}</code>" if is_tool and shape.title else visible(shape.title)
        asks = " asks" if shape.kind == Kind.TURN and shape.title.lower() in ASKERS else ""
        return f'<div class="{shape.kind}{asks}"><p class="speaker">{HEADINGS[shape.kind]} {title}</p>{html}</div>'

    def _rest(self, pairs: list[tuple[str, Any]], place: Place) -> str:
        """Show the keys that a shape does not use: those with sentences in full, and ids and counts in small print."""
        sentences, small, empty = [], [], []
        for key, value in pairs:
            if is_empty(value):
                empty.append(key)
            elif _has_sentence(value):
                sentences.append((key, value))
            else:
                small.append(f"{key}: {value if isinstance(value, str) else on_one_line(value)}")
        line = " · ".join(small + ([f"empty: {', '.join(empty)}"] if empty else []))
        fields = self._fields(sentences, place.deeper(among_texts=False))
        return fields + (f'<p class="aside">{visible(line)}</p>' if line else "")


def _parts_of(body: Any, kind: Kind) -> list[Any]:
    """A turn's parts follow one another unnumbered, but a tool's list of arguments or results is data."""
    if not isinstance(body, list) or kind == Kind.CALL:
        return [body]
    are_blocks = all(isinstance(one, dict) and "type" in one for one in body)
    return body if kind != Kind.RESULT or are_blocks else [body]


def _has_sentence(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_sentence, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and (value.count(" ") > 1 or len(value) > 200 or not value.isascii())


def _as_lines(pairs: list[tuple[str, Any]]) -> str:
    return "\n".join(f"{key}: {on_one_line(value)}" for key, value in pairs)
