"""Turning a table's rows into calls."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from core.canonical import digest
from core.errors import Refusal
from core.validation import load_json
from judges.calls.schema import INVALID, ReportedCall
from judges.contracts.schema import Dimension
from judges.importers.columns import assign_columns, describe
from judges.importers.rows import Row, is_blank, lookup
from judges.importers.spellings import Dates, Decimal, Order, read_boolean, read_number
from judges.importers.tables import Table
from judges.models import RESPONSE_PARTS, Cell
from judges.scales import BooleanScale, NumberScale, as_text, folded

NESTED = ("scores", "tags", "checks", "probe")
VERBATIM = (*RESPONSE_PARTS[:-1], "critique", "error")


@dataclass(frozen=True)
class Options:
    model: str | None = None
    mode: str | None = None
    fingerprint: str | None = None
    maps: Mapping[str, str] = field(default_factory=dict)
    dates: Order | None = None
    decimal: Decimal | None = None


class Mapper:
    def __init__(self, table: Table, cell: Cell, options: Options) -> None:
        self.options = options
        self.dimensions = {dimension.name: dimension for dimension in cell.identity.dimensions}
        self.given = {
            "cell": cell.name,
            "model": options.model,
            "mode": options.mode,
            "fingerprint": options.fingerprint,
        }
        self.columns = assign_columns(table.columns, self._names(table), options.maps)
        self.dates = Dates(lambda: (lookup(row.values, self.columns["at"]) for row in table), options.dates)
        self._check_enough(table)

    def call(self, row: Row) -> dict[str, Any]:
        if row.fault:
            raise Refusal("unreadable_row", row.fault)
        call: dict[str, Any] = {"scores": {}}
        for name, column in self.columns.items():
            if not is_blank(value := lookup(row.values, column)):
                outer, _, inner = name.partition(".")
                if outer in NESTED:
                    call.setdefault(outer, {}).update({inner: value} if inner else _as_mapping(outer, value))
                else:
                    call[name] = self._value(name, value)
        for name in self.dimensions.keys() & call["scores"].keys():
            call["scores"][name] = self._score(self.dimensions[name], call["scores"][name])
        for name, value in call.get("checks", {}).items():
            call["checks"][name] = read_boolean(value)
        for name, value in self.given.items():
            if value and call.setdefault(name, value) != value:
                detail = f"{name}: the row says {call[name]!r}, not {value!r}. To ignore the column, add --map {name}=."
                raise Refusal(INVALID, detail)
        if "id" not in self.columns:  # The same row gets the same id, so a second run adds nothing.
            call["id"] = digest("row", ascii(sorted(call.items())))[:24]
        return call

    def _names(self, table: Table) -> dict[str, list[str]]:
        """Each field that could be mapped, with the column names that map themselves to it."""
        names = {name: [name] for name in ReportedCall.model_fields}
        names |= {f"scores.{name}": [f"scores.{name}", name] for name in self.dimensions}
        names |= {name: [name] for name in ("probe.pair", "probe.kind")}
        open_ended = (name for name in (*table.columns, *self.options.maps) if name.startswith(("tags.", "checks.")))
        names |= {name: [name] for name in open_ended if name.count(".") == 1}
        for name in self.dimensions.keys() & names.keys():
            if f"scores.{name}" in table.columns:  # Then a column of the bare name is the field's.
                names[f"scores.{name}"].pop()
        return names

    def _check_enough(self, table: Table) -> None:
        for name in ("model", "mode"):
            if name not in self.columns and not self.given[name]:
                raise Refusal("missing_column", f"The file has no {name!r} column. Give --{name}.")
        if not {"output", "url"} & self.columns.keys():
            raise Refusal(
                "missing_column", f"No column holds the response. Give --map output=COLUMN. {describe(table.columns)}"
            )
        if not any(name.startswith("scores") for name in self.columns):
            example = f"--map scores.{next(iter(self.dimensions))}=COLUMN"
            raise Refusal("missing_column", f"No column holds a score. Give {example}. {describe(table.columns)}")

    def _value(self, name: str, value: Any) -> Any:
        if name in VERBATIM:
            return value
        match name:
            case "at":
                return self.dates.read(value)
            case "absence":
                return read_boolean(value)
            case "mode":
                return folded(value)
            case "quotes":
                return load_json(value) if isinstance(value, str) and value.startswith('["') else value
        return as_text(value).strip()

    def _score(self, dimension: Dimension, raw: Any) -> Any:
        if isinstance(dimension.scale, NumberScale):
            return read_number(raw, dimension.scale, self.options.decimal)
        return read_boolean(raw) if isinstance(dimension.scale, BooleanScale) else raw


def _as_mapping(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = load_json(value)
    if not isinstance(value, dict):
        raise Refusal(INVALID, f"{name}: must be a JSON object. To ignore the column, add --map {name}=.")
    return value
