"""Reading a score as the server does, so that a failure is known even when the server is away."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from typing import Any

SPELLINGS = {True: {"true", "yes", "1", "1.0"}, False: {"false", "no", "0", "0.0"}}
DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII)


def plain(value: Any) -> Any:
    """A JSON form for dataclasses, pydantic models, NumPy values and mappings. Anything else becomes text."""
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return dict(value) if isinstance(value, Mapping) else str(value)


def as_text(value: Any) -> str:
    if not isinstance(value, str | int | float | list | tuple | dict | None):
        return as_text(plain(value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=plain)


def folded(value: Any) -> str:
    return as_text(value).strip().casefold()


def passes(scale: Mapping[str, Any], score: Any) -> bool | None:
    """None where the score is not on the scale."""
    if score is None:
        return None
    text = folded(score)
    if scale["type"] == "boolean":
        return next((value == scale["passing"] for value, words in SPELLINGS.items() if text in words), None)
    if scale["type"] == "label":
        return next((label in scale["passing"] for label in scale["labels"] if label.casefold() == text), None)
    if not DECIMAL.fullmatch(text) or not scale["min"] <= float(text) <= scale["max"]:
        return None
    return bool(scale.get("pass_at_least", scale["min"]) <= float(text) <= scale.get("pass_at_most", scale["max"]))
