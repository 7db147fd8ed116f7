"""A cell's fingerprint, from a contract as its author wrote it.

The server hashes the contract after validation, so what validation coerces is coerced here too.
tests/client/vectors.json holds the two sides to the same answers.
"""

import hashlib
from collections.abc import Iterator
from typing import Any

import rfc8785

from judgecert_client.scales import as_text, folded

Document = dict[str, Any]

TRUE, FALSE = {"true", "t", "yes", "y", "on", "1", "1.0"}, {"false", "f", "no", "n", "off", "0", "0.0"}


def identity_document(cell: Document, judge: Document, rubric: Document) -> Document:
    scope = cell["scope"]
    grounding = (scope.get("grounding") or "").strip()
    return {
        "cell": {part: cell[part] for part in ("judge", "rubric", "facet", "surface")},
        "judge": {"model": judge["model"], "prompt": judge["prompt"]} | _unless_empty("params", judge.get("params")),
        "rubric": {
            "facets": [
                {"name": facet["name"], "dimensions": [_dimension(one) for one in _by_name(facet["dimensions"])]}
                for facet in _by_name(rubric["facets"])
            ]
        },
        "scope": {"sees": sorted(set(scope["sees"]))}
        | _unless_empty("grounding", grounding)
        | _unless_empty("details", scope.get("details")),
    }


def fingerprint(document: Document) -> str:
    return hashlib.sha256(rfc8785.dumps(document)).hexdigest()


def setup_digest(prompt: str, facet: Document, scope: Document) -> str:
    """Digest the parts of an identity that must stay the same for labels to carry over."""
    return _digest("setup", [prompt, facet, scope])


def order_digest(params: Document) -> str | None:
    """Digest the order of the schemas' properties in a judge's params, which the fingerprint sorts away."""
    orders = list(_property_orders(params))
    return _digest("order", orders) if orders else None


def _property_orders(value: Any) -> Iterator[list[str]]:
    if isinstance(value, list):
        for inner in value:
            yield from _property_orders(inner)
    elif isinstance(value, dict):
        for key, inner in sorted(value.items()):
            if key == "properties" and isinstance(inner, dict):
                if len(inner) > 1:
                    yield list(inner)
                yield from _property_orders([inner[name] for name in sorted(inner)])
            else:
                yield from _property_orders(inner)


def _digest(kind: str, value: Any) -> str:
    return hashlib.sha256(f"judgecert.{kind}\n".encode() + rfc8785.dumps(value)).hexdigest()


def _dimension(written: Document) -> Document:
    return (
        {"name": written["name"], "question": written["question"], "scale": _scale(written["scale"])}
        | _unless_empty("guidance", written.get("guidance"))
        | _unless_empty("requires_confirmation", boolean(written.get("requires_confirmation", False)))
    )


def _scale(written: Document) -> Document:
    match kind := written["type"]:
        case "boolean":
            return {"type": kind, "passing": boolean(written["passing"])}
        case "number":
            mark = "pass_at_most" if written.get("pass_at_least") is None else "pass_at_least"
            return {"type": kind} | {key: float(written[key]) for key in ("min", "max", mark)}
        case "label":
            lists = ("labels", "passing")
            return {"type": kind} | {key: sorted({as_text(label).strip() for label in written[key]}) for key in lists}
    raise ValueError(f"{kind!r} is not a type of scale")


def boolean(written: Any) -> bool:
    if folded(written) not in TRUE | FALSE:
        raise ValueError(f"{written!r} is neither true nor false")
    return folded(written) in TRUE


def _by_name(items: list[Document]) -> list[Document]:
    return sorted(items, key=lambda item: item["name"])


def _unless_empty(key: str, value: Any) -> Document:
    return {key: value} if value else {}
