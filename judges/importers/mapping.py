"""Turning a table's rows into calls."""

from typing import Any

from core.errors import Refusal
from core.prose import listing
from core.validation import load_json
from judges.calls.schema import INVALID, ReportedCall
from judges.importers.columns import assign_columns, describe
from judges.importers.ids import content_id
from judges.importers.joining import JOINED, Join, Link
from judges.importers.options import DIGESTS, ON_REQUEST
from judges.importers.options import Options as Options
from judges.importers.rows import GraderResult, Row, flattened, is_blank, lookup, loosely
from judges.importers.spellings import Dates, id_spellings, is_nothing, read_boolean, read_score, read_wrapped_score
from judges.importers.tables import Table
from judges.importers.tools.results import SCORES
from judges.models import RESPONSE_PARTS, Cell
from judges.scales import as_text, folded

NESTED = ("scores", "tags", "checks", "probe", "usage")
VERBATIM = (*RESPONSE_PARTS[:-1], "critique")
# Fields in which a word such as NULL or N/A is how the file's writer spelt an empty cell.
NEVER_A_WORD = ("at", "error", "group", "retry_of", "absence", "url", *DIGESTS, *ON_REQUEST)


class Mapper:
    def __init__(self, table: Table, cell: Cell, options: Options, join: Join | None = None) -> None:
        self.table, self.cell, self.options, self.join = table, cell, options, join
        self.dimensions = {dimension.name: dimension for dimension in cell.identity.dimensions}
        self.given = {
            "cell": cell.name,
            "model": options.model,
            "mode": options.mode,
            "fingerprint": options.fingerprint and options.fingerprint.lower(),
        }
        available = table.columns + (join.columns if join else [])
        # Sorted, so that `scores.NAME` is read after `scores`, and wins.
        self.columns = dict(sorted(self._assigned(available).items()))
        self.scored = {name: column for name, column in self.columns.items() if name.startswith("scores")}
        self.link = Link(options.url, available) if options.url else None
        self.dates = Dates(lambda: (lookup(row.values, self.columns.get("at", "at")) for row in table), options.dates)
        self._check_enough(available)

    def call(self, row: Row) -> dict[str, Any] | None:
        """Make a row's call. None is for a row that this judge never saw."""
        if row.fault:
            raise Refusal("unreadable_row", row.fault)
        verdicts = {name: row.verdicts[column] for name, column in self.scored.items() if column in row.verdicts}
        if self.table.sparse and not verdicts:
            return None
        values = self.join.onto(row) if self.join else row.values
        call = self._fields(values)
        if verdicts:
            self._add_verdicts(call, {name.removeprefix(SCORES): verdict for name, verdict in verdicts.items()})
        if self.options.this_judge_only and self._is_anothers(call):
            return None
        if self.link:
            call["url"] = self.link.to(values)
        was_asked = "input" in call or "input" not in self.columns  # Unlike a row of totals or of units.
        if not call.keys() & {"output", "url"} and was_asked and self._has_empty_response(values):
            call["output"] = ""  # The producer said nothing, and was judged for it.
        scored = self.dimensions.keys() & call["scores"].keys()
        for name in scored:
            call["scores"][name] = read_score(call["scores"][name], self.dimensions[name].scale, self.options.decimal)
        for name, value in self.given.items():
            if value and call.setdefault(name, value) != value:
                raise Refusal(INVALID, f"{name}: the row says {call[name]!r}, not {value!r}.", hint=_ignore(name))
        if "id" not in self.columns:  # The same row gets the same id, so a second run adds nothing.
            call["id"] = content_id(call)
        for name in scored:  # After the id, which stored rows got from a score such as `[[2]]` as it was written.
            call["scores"][name] = read_wrapped_score(
                call["scores"][name], self.dimensions[name].scale, self.options.decimal
            )
        return call

    def _assigned(self, available: list[str]) -> dict[str, str]:
        """Give each field's column. A known export's own layout is used where no column would hold the response."""
        names, maps = self._names(), self.options.maps
        columns = assign_columns(available, names, maps)
        if columns.keys() & {"output", "url"} or self.options.url:
            return columns
        ours = {loosely(name): name for name in names}
        known = {ours[loosely(name)]: column for name, column in self.table.suggested.items() if loosely(name) in ours}
        return assign_columns(available, names, known | dict(maps))

    def _is_anothers(self, call: dict[str, Any]) -> bool:
        own = (self.cell.identity.model, *self.cell.judge.spec["fallback_models"])
        return call.get("model", own[0]) not in own

    def _has_empty_response(self, values: dict[str, Any]) -> bool:
        """An empty cell is an empty response. A row of JSON that lacks the key has none."""
        column = self.columns.get("output")
        return any(name == column for name, _ in flattened(values))

    def _fields(self, values: dict[str, Any]) -> dict[str, Any]:
        call: dict[str, Any] = {"scores": {}}
        for name, column in self.columns.items():
            value = lookup(values, column)
            if name == "output" and value == "" and self.table.tool:
                call[name] = value  # Even beside a url, as stored ids expect.
            if is_blank(value) or (name in NEVER_A_WORD and is_nothing(value)):
                continue
            outer, _, inner = name.partition(".")
            if outer in NESTED:
                call.setdefault(outer, {}).update({inner: value} if inner else _as_mapping(outer, value))
            else:
                call[name] = self._value(name, value)
        if "checks" in call:
            call["checks"] = {name: read_boolean(raw) for name, raw in call["checks"].items() if not is_nothing(raw)}
        return call

    def _add_verdicts(self, call: dict[str, Any], verdicts: dict[str, GraderResult]) -> None:
        """A tool keeps a model, a time and a critique for each grader. Only those of this cell's graders count."""
        for name, verdict in verdicts.items():
            call["scores"][name] = verdict.by_scale.get(self.dimensions[name].scale.type, verdict.value)
        critiques = {name: as_text(verdict.critique) for name, verdict in verdicts.items() if verdict.critique}
        times = [self.dates.read(verdict.at) for verdict in verdicts.values() if verdict.at]
        found = {
            "critique": "\n\n".join(f"{name}: {why}" if len(verdicts) > 1 else why for name, why in critiques.items()),
            "at": min(times, key=lambda time: time.timestamp(), default=None),
            "model": None if "model" in self.options.maps else self._model(list(verdicts.values())),
        }
        call |= {name: value for name, value in found.items() if value and name not in self.options.maps}

    def _model(self, verdicts: list[GraderResult]) -> str | None:
        models = sorted({verdict.model for verdict in verdicts if verdict.model})
        if len(models) > 1:
            raise Refusal(INVALID, f"Its scores are from {listing(map(repr, models))}. Give each model its own cell.")
        if not models and not self.options.model and all(verdict.failed for verdict in verdicts):
            return self.cell.identity.model  # A grader that broke names no model, and must still count as unscored.
        return models[0] if models else None

    def _names(self) -> dict[str, list[str]]:
        """Each field that could be mapped, with the column names that map themselves to it."""
        columns = self.table.columns
        names = {name: [] if name in ON_REQUEST else [name] for name in ReportedCall.model_fields}
        # Only the response maps itself from a joined file, whose `model` or `id` would be the producer's.
        names |= {name: [name, f"{JOINED}.{name}", f"{JOINED}.attributes.{name}.value"] for name in RESPONSE_PARTS}
        for name in self.dimensions:
            # Beside `scores.NAME`, and in a tool's results, a column of the bare name is not a score.
            taken = self.table.tool or (name in names and f"{SCORES}{name}" in columns)
            names[f"{SCORES}{name}"] = [f"{SCORES}{name}"] if taken else [f"{SCORES}{name}", name]
        names |= {name: [name] for name in ("probe.pair", "probe.kind")}
        open_ended = (name for name in (*columns, *self.options.maps) if name.startswith(("tags.", "checks.")))
        return names | {name: [name] for name in open_ended if name.count(".") == 1}

    def _check_enough(self, available: list[str]) -> None:
        tool = self.table.tool
        if tool and (others := [c for name, c in self.scored.items() if name == "scores" or not c.startswith(SCORES)]):
            hint = f"Map scores.NAME to a column that starts with {SCORES!r}. {describe(available)}"
            raise Refusal("invalid_map", f"{others[0]!r} is not a grader's score.", hint=hint)
        if not self.scored:
            example = f"--map scores.{next(iter(self.dimensions))}=COLUMN"
            raise Refusal("missing_column", "No column holds a score.", hint=f"Give {example}. {describe(available)}")
        for name in ("model", "mode"):
            if name not in self.columns and not self.given[name] and not (name == "model" and self._names_a_model()):
                raise Refusal("missing_column", f"The file has no {name!r} column.", hint=f"Give --{name}.")
        output = self.columns.get("output", JOINED)
        if not (output.startswith(JOINED) or "url" in self.columns or self.link or self._holds_anything(output)):
            raise Refusal("missing_column", f"The column {output!r} is empty in every row, so it holds no response.")
        if not {"output", "url"} & self.columns.keys() and not self.link:
            remedy = "Give --map output=COLUMN, --join FILE or --url TEMPLATE."
            raise Refusal("missing_column", "No column holds the response.", hint=f"{remedy} {describe(available)}")

    def _holds_anything(self, column: str) -> bool:
        """A file of one row may well be one empty response, and a tool has no other column for its responses."""
        is_sure = len(self.table.sample) == 1 or bool(self.table.tool and column == "output")
        return is_sure or any(not is_blank(lookup(row.values, column)) for row in self.table)

    def _names_a_model(self) -> bool:
        if not self.table.sparse or "model" in self.options.maps:
            return False
        mapped = set(self.scored.values())
        return any(one.model for row in self.table for column, one in row.verdicts.items() if column in mapped)

    def _value(self, name: str, value: Any) -> Any:
        if name in VERBATIM:
            return value
        match name:
            case "at":
                return self.dates.read(value)
            case "id":
                return _unrounded(as_text(value).strip())
            case "absence":
                return read_boolean(value)
            case "picked":  # Anything else under this name, such as the winner of a pair, is not our mark.
                return read_boolean(value) is True
            case "error":  # Some files have a column of true and false here.
                return None if read_boolean(value) is False else value
            case "mode" | "fingerprint":
                return folded(value)
            case "quotes":
                return load_json(value) if isinstance(value, str) and value.startswith('["') else value
        return as_text(value).strip()


def _as_mapping(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = load_json(value)
    if not isinstance(value, dict):
        raise Refusal(INVALID, f"{name}: must be a JSON object.", hint=_ignore(name))
    return value


def _unrounded(id: str) -> str:
    try:
        return id_spellings(id)[0]
    except Refusal as rounded:
        raise Refusal(
            rounded.code, rounded.detail, hint="To tell rows apart by their content, add --map id=."
        ) from None


def _ignore(name: str) -> str:
    return f"To ignore the column, add --map {name}=."
