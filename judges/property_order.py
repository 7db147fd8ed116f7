"""The order of a JSON schema's properties in a judge's params.

A model writes its answer in that order, so a judge that scores before it reasons is another judge. The fingerprint
sorts every key and cannot tell them apart; the order's digest does. Stored digests and clients depend on this form.
"""

from collections.abc import Iterator
from typing import Any

from core.canonical import canonical, digest


def property_orders(value: Any, path: str = "") -> Iterator[tuple[str, list[str]]]:
    """Yield the path and the names, as written, of each `properties` mapping that holds two or more."""
    if isinstance(value, list):
        for index, inner in enumerate(value):
            yield from property_orders(inner, f"{path}[{index}]")
    elif isinstance(value, dict):
        for key, inner in sorted(value.items()):
            if key == "properties" and isinstance(inner, dict):
                if len(inner) > 1:
                    yield f"{path}.{key}", list(inner)
                for name in sorted(inner):  # These are names, even one that is itself "properties".
                    yield from property_orders(inner[name], f"{path}.{key}.{name}")
            else:
                yield from property_orders(inner, f"{path}.{key}")


def order_digest(params: dict[str, Any]) -> str:
    """Digest the order of the properties in `params`, or return "" if they have none to put in order."""
    orders = [names for _, names in property_orders(params)]
    return digest("order", canonical(orders)) if orders else ""
