"""Telling whether a cell of a file holds a response's text, after a labelling tool or a spreadsheet has had it."""

import json
import unicodedata
from typing import Any

from core.validation import nested_values
from judges.importers.nesting import opened
from judges.importers.rows import is_blank
from judges.importers.spellings import plain_number
from judges.scales import as_text

SPREADSHEET_CELL = 32_767  # Characters, beyond which Excel cuts a text off.


def same_text(shown: Any, stored: Any) -> bool:
    """Say whether two values are one text, but for case and spacing. One may be cut short, or a part of the other."""
    if is_blank(shown) or is_blank(stored):
        return is_blank(shown) and is_blank(stored)
    if shown == stored:
        return True
    ours, theirs = _plain(stored), _plain(shown)
    is_cut_short = theirs.endswith("...") or len(as_text(shown)) == SPREADSHEET_CELL
    if is_cut_short and ours.startswith(theirs.removesuffix("...") or theirs):
        return True
    return theirs in _texts_in(stored) or ours in _texts_in(shown)


def _plain(value: Any) -> str:
    value = opened(value)
    text = json.dumps(value, sort_keys=True, ensure_ascii=False) if isinstance(value, dict | list) else as_text(value)
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split()).removeprefix("'")
    return text if (number := plain_number(text)) is None else repr(number)


def _texts_in(value: Any) -> set[str]:
    """Give a value and the texts inside it, since a tool may show one message of a conversation."""
    return {_plain(value), *(_plain(inner) for inner in nested_values(opened(value)) if isinstance(inner, str))}
