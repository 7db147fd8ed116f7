"""Loading one cell from the contract file that was applied. The server does the full validation."""

import difflib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from judgecert_client.identity import Document, boolean, fingerprint, identity_document, order_digest, setup_digest
from judgecert_client.scales import passes

DEFAULT_RETRIES = 2
MOST_MERGED = 2_000_000  # More than any contract that the server takes.


class ContractError(ValueError):
    """The contract cannot be read, or does not hold the cell."""


@dataclass(frozen=True)
class Dimension:
    name: str
    question: str
    scale: Mapping[str, Any]
    requires_confirmation: bool


@dataclass(frozen=True)
class Cell:
    name: str
    fingerprint: str
    model: str
    prompt: str
    params: Mapping[str, Any]
    sees: tuple[str, ...]
    grounding: str | None  # The scope's description of it.
    dimensions: tuple[Dimension, ...]
    max_retries: int
    order_digest: str | None = None  # Of the properties of any schema in `params`.
    setup_digest: str | None = None  # Of the prompt, facet and scope.
    written: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)  # Its judge, rubric and scope.

    @property
    def version(self) -> dict[str, str]:
        """The fields by which the server knows this version of the cell."""
        return {"fingerprint": self.fingerprint} | ({"order_digest": self.order_digest} if self.order_digest else {})

    def flagged(self, scores: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(d.name for d in self.dimensions if passes(d.scale, scores.get(d.name)) is False)

    def unscored(self, scores: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(d.name for d in self.dimensions if passes(d.scale, scores.get(d.name)) is None)


def load_cell(contract: str | PathLike[str] | Mapping[str, Any], name: str) -> Cell:
    """`contract` is the file's path, or its parsed content. `name` is judge/rubric/facet/surface."""
    with _reading(name):
        return _cell(_content(contract), name)


def load_cells(contract: str | PathLike[str] | Mapping[str, Any]) -> list[Cell]:
    """Load every cell of the contract that is not retired."""
    with _reading("a cell"):
        content = _content(contract)
        names = [_name(one) for one in content.get("cells", []) if not boolean(one.get("retired", False))]
    return [load_cell(content, name) for name in names]


def _content(contract: str | PathLike[str] | Mapping[str, Any]) -> Any:
    content = contract if isinstance(contract, Mapping) else _parse(Path(contract).read_bytes())
    if not isinstance(content, Mapping):
        raise ContractError("The contract is not valid: it must be a mapping, with judges, rubrics and cells.")
    return content


def _name(cell: Mapping[str, Any]) -> str:
    return "{judge}/{rubric}/{facet}/{surface}".format(**cell)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except ContractError:
        raise
    except KeyError as error:
        raise ContractError(f"The contract lacks the key {error}, which {name} needs.") from error
    except (YAMLError, ValueError, TypeError, AttributeError) as error:
        raise ContractError(f"The contract is not valid: {error}") from error


class _Constructor(SafeConstructor):
    """Keeps dates as text, and stops merge keys that multiply, as the server does."""

    merged = 0

    def flatten_mapping(self, node: Any) -> None:
        super().flatten_mapping(node)
        self.merged += len(node.value)
        if self.merged > MOST_MERGED:
            raise ContractError("The contract is not valid: its merge keys stand for too many values.")


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def _parse(data: bytes) -> Any:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252")
    try:
        return json.loads(text)
    except ValueError:
        reader = YAML(typ="safe", pure=True)  # The C parser reads YAML 1.1, where `no` is a boolean.
        reader.Constructor = _Constructor
        return reader.load(text)


def _cell(contract: Mapping[str, Any], name: str) -> Cell:
    cells = [one | {"name": _name(one)} for one in contract.get("cells", [])]
    cell = _find("cell", cells, name)
    judge = _find("judge", contract.get("judges", []), cell["judge"])
    rubric = _find("rubric", contract.get("rubrics", []), cell["rubric"])
    identity = identity_document(cell, judge, rubric)
    facet = _find("facet", identity["rubric"]["facets"], cell["facet"])
    return Cell(
        name=name,
        fingerprint=fingerprint(identity),
        model=judge["model"],
        prompt=judge["prompt"],
        params=identity["judge"].get("params", {}),
        sees=tuple(identity["scope"]["sees"]),
        grounding=identity["scope"].get("grounding"),
        dimensions=tuple(
            Dimension(one["name"], one["question"], one["scale"], "requires_confirmation" in one)
            for one in facet["dimensions"]
        ),
        max_retries=int(float(cell.get("reflection", {}).get("max_retries", DEFAULT_RETRIES))),
        order_digest=order_digest(identity["judge"].get("params", {})),
        setup_digest=setup_digest(judge["prompt"], facet, identity["scope"]),
        written={"judge": judge, "rubric": rubric, "scope": cell["scope"]},
    )


def _find(kind: str, items: list[Document], name: str) -> Document:
    named = {item["name"]: item for item in items}
    if name not in named:
        hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, named, 1))
        raise ContractError(f"The contract has no {kind} {name!r}.{hint}")
    return named[name]
