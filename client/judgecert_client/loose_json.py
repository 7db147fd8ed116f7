"""Reading a JSON object as models write it. Slips of punctuation are mended, and a missing end never is."""

import json
import re
from typing import Any

# A quote ends a string only where JSON could go on, since models forget to escape those inside.
TOKEN = re.compile(
    r"""\s*(?:
        (?P<quote>["'])(?P<text>(?:\\.|[^\\])*?)(?P=quote)
        (?=\s*(?:[:}\]]|//|,\s*(?:[^\sA-Za-z]|[\w-]+\s*[,:\]])))
      | (?P<key>[A-Za-z_][\w-]*)(?=\s*:)
      | (?P<skipped>,(?=(?:\s|//[^\n]*+)*+[}\]])|//[^\n]*)
      | (?P<bare>[{}\[\],:]|[\w.+-]+)
    )""",
    re.VERBOSE | re.DOTALL,
)
ESCAPE = re.compile(r'(?P<valid>\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(?P<needless>[^\w\s])|["\\]')
PYTHONS = {"True": "true", "False": "false", "None": "null"}


def object_at(text: str, start: int) -> tuple[dict[str, Any], int] | None:
    """Read the object that opens at `start`, and return it with where it ends; None if it is broken."""
    mended, depth, position = [], 0, start
    while token := TOKEN.match(text, position):
        mended.append(_as_json(token))
        depth, position = depth + (token["bare"] == "{") - (token["bare"] == "}"), token.end()
        if not depth:
            try:
                return json.loads(" ".join(mended), strict=False, object_pairs_hook=_without_conflicts), position
            except (ValueError, RecursionError):
                break
    return None


def _as_json(token: re.Match[str]) -> str:
    if token["quote"]:
        return f'"{ESCAPE.sub(_mend_escape, token["text"])}"'
    if token["key"]:
        return f'"{token["key"]}"'
    return "" if token["skipped"] else PYTHONS.get(token["bare"], token["bare"])


def _mend_escape(found: re.Match[str]) -> str:
    return found["valid"] or found["needless"] or f"\\{found[0]}"


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object with its keys in lower case, refusing a key that has two values."""
    made: dict[str, Any] = {}
    for key, value in pairs:
        if made.setdefault(key.casefold(), value) != value:
            raise ValueError(f"{key!r} has two values.")
    return made
