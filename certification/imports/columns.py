"""Which columns of a file hold the labels, whose they are, and what they are about."""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from core.errors import Refusal
from judges.contracts.schema import Dimension
from judges.importers.columns import assign_columns, describe
from judges.importers.rows import loosely
from judges.importers.tables import Table
from judges.importers.tools.results import SCORES
from judges.models import RESPONSE_PARTS

LABELS = "labels."
RATERS = [
    f"{word}{end}"
    for end in ("", "_name", "_email", "_id")
    for word in ("rater", "annotator", "reviewer", "labeler", "labeller")
]
ONE_RATERS_COLUMN = re.compile(r"(rater|annotator|reviewer|labell?er|human)(\d+|[a-z])")
SIGNS_OF_CALLS = {"model", "mode", "critique", "human"}


class LabelColumn(NamedTuple):
    name: str
    dimension: Dimension
    rater: str  # Empty unless the whole column is one rater's.


class Layout(NamedTuple):
    fields: dict[str, str]  # Each field's column, in the words of `--map`.
    labels: list[LabelColumn]


def find_layout(table: Table, dimensions: Sequence[Dimension], maps: Mapping[str, str]) -> Layout:
    """Find each field's column. `labels.NAME@RATER` is one rater's column for the dimension NAME."""
    by_field = {f"{LABELS}{dimension.name}": dimension for dimension in dimensions}
    taken = {dimension.name for dimension in dimensions}
    names = {name: [name] for name in ("id", "note", *RESPONSE_PARTS, "rater") if name in maps or name not in taken}
    if "id" in names:
        names["id"] = ["call_id", "id"]  # Beside the first, the second is a labelling tool's own.
    if "rater" in names:
        names["rater"] = [name for name in RATERS if name not in taken]
    names |= {field: [field, dimension.name] for field, dimension in by_field.items()}
    by_rater = [field for field in maps if "@" in field and field.partition("@")[0] in by_field]
    names |= {field: [] for field in by_rater}
    maps = _suggested(table, list(names)) | {field.partition("@")[0]: "" for field in by_rater} | dict(maps)

    fields = assign_columns(table.columns, names, maps)
    if not {"id", "output", "url"} & fields.keys():
        hint = "Give --map id=COLUMN, or --map output=COLUMN to match rows by their text."
        raise Refusal("missing_column", f"No column holds the call's id. {describe(table.columns)}", hint=hint)
    labels = []
    for field, column in fields.items():
        if field.startswith(LABELS):
            _check_not_the_judges(table, field, column, mapped=field in maps)
            name, _, rater = field.partition("@")
            labels.append(LabelColumn(column, by_field[name], rater))
    if not labels:
        hint = f"Give {_example(table.columns, next(iter(by_field)))}."
        raise Refusal("missing_column", f"No column holds a label. {describe(table.columns)}", hint=hint)
    return Layout(fields, labels)


def _suggested(table: Table, fields: Sequence[str]) -> dict[str, str]:
    """Give the columns that a labelling tool's own export is known to use."""
    if not any(field.startswith(LABELS) for field in table.suggested):
        return {}
    ours = {loosely(field): field for field in fields}
    return {ours[loosely(field)]: column for field, column in table.suggested.items() if loosely(field) in ours}


def _example(columns: Sequence[str], field: str) -> str:
    raters = [column for column in columns if ONE_RATERS_COLUMN.fullmatch(loosely(column)) and " " not in column]
    likely = next((shlex.quote(column) for column in columns if loosely(column).startswith("human")), "COLUMN")
    return " ".join(f"--map {field}@{column}={column}" for column in raters) or f"--map {field}={likely}"


def _check_not_the_judges(table: Table, field: str, column: str, *, mapped: bool) -> None:
    """Refuse a column that may be the judge's. Its own verdicts, taken for people's labels, would make it perfect."""
    if table.tool and column.startswith(SCORES):
        raise Refusal("invalid_map", f"{column!r} is a grader's score, not a person's label.")
    has_calls = table.tool or any(loosely(other) in SIGNS_OF_CALLS for other in table.columns)
    if has_calls and not mapped and loosely(column) != loosely(field):
        hint = f"Say which holds people's with --map {field}=COLUMN."
        detail = f"The column {column!r} may be the judge's own score."
        raise Refusal("ambiguous_file", detail, hint=hint)
