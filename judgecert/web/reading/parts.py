"""A response's parts, each laid out, sanitised and beside its raw text."""

import json
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.safestring import SafeString, mark_safe

from judgecert.web.reading.characters import visible
from judgecert.web.reading.decoding import within_reach
from judgecert.web.reading.layout import Layout, Place
from judgecert.web.reading.unsourced import Unsourced

if TYPE_CHECKING:
    from nh3 import Cleaner

SOURCES = ("context", "input", "grounding")
BLOCKS = {"div", "p", "pre", "blockquote", "hr", "ol", "ul", "li", "dl", "dt", "dd", "details", "summary"}
TAGS = BLOCKS | {"table", "thead", "tbody", "tr", "th", "td", "a", "span", "code", "em", "strong", "s", "mark"}


class Part(NamedTuple):
    html: SafeString
    raw: SafeString | None  # None where it would look the same.


class Reading(NamedTuple):
    context: Part | None
    input: Part | None
    grounding: Part | None
    output: Part | None
    unsourced: Unsourced | None  # None if there is nothing to look in.


def read_response(parts: dict[str, Any]) -> Reading:
    """Lay out a response's parts, marking in its output what the others do not hold."""
    parts = {name: within_reach(value) for name, value in parts.items()}
    sources = [parts[name] for name in SOURCES if parts[name] is not None]
    unsourced = Unsourced(parts["output"], sources) if sources else None
    return Reading(
        context=read_part(parts["context"]),
        input=read_part(parts["input"]),
        grounding=read_part(parts["grounding"], Place(among_texts=True)),
        output=read_part(parts["output"], write=unsourced.write if unsourced else visible),
        unsourced=unsourced,
    )


def read_part(value: Any, place: Place | None = None, write: Callable[[str], str] = visible) -> Part | None:
    if value is None:
        return None
    html = Layout(write).html(value, place or Place())
    raw = visible(value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False))
    is_plain = html.replace("<mark>", "").replace("</mark>", "") == f'<div class="text">{raw}</div>'
    return Part(mark_safe(_cleaner().clean(html)), None if is_plain else mark_safe(raw))


@cache
def _cleaner() -> "Cleaner":
    """Build the second line of defence: all text has been escaped already."""
    from nh3 import Cleaner  # Here, so that commands start without it.

    return Cleaner(
        tags=TAGS,
        attributes={"*": {"class"}, "a": {"href"}, "li": {"value"}},
        url_schemes={"http", "https"},
        set_tag_attribute_values={"a": {"target": "_blank"}},
        link_rel="noopener noreferrer",
    )
