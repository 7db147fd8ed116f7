"""What differs between two versions of something in a contract."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, JsonValue

from judges.property_order import property_orders

PARAMS = ("params", "judge.params")  # Their path in a judge, and in an identity.


class Difference(BaseModel):
    path: str
    before: JsonValue
    after: JsonValue


class Change(BaseModel):
    kind: Literal["judge", "rubric", "surface", "cell"]
    name: str
    action: Literal["created", "updated"]
    differences: list[Difference] = []


def differences(before: Any, after: Any, path: str = "") -> Iterator[Difference]:
    before, after = _by_name(before), _by_name(after)
    if path in PARAMS:
        yield from _reorderings(before, after, path)
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from differences(before.get(key), after.get(key), f"{path}.{key}" if path else key)
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield Difference(path=path, before=before, after=after)


def _reorderings(before: Any, after: Any, path: str) -> Iterator[Difference]:
    earlier = dict(property_orders(before, path))
    for place, names in property_orders(after, path):
        if (old := earlier.get(place, [])) != names and sorted(old) == sorted(names):
            yield Difference(path=f"{place} (their order)", before=[*old], after=[*names])


def _by_name(value: Any) -> Any:
    """A list of named things as a mapping, so that a difference names the thing and not its position."""
    if isinstance(value, list) and value and all(isinstance(item, dict) and "name" in item for item in value):
        return {str(item["name"]): item for item in value}
    return value
