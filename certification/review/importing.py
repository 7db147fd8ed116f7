"""Importing labels that a team already has. They count only where a frame draws their response."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db import transaction

from certification.candidacies import candidacy_of
from certification.models import Source
from certification.progress import evaluate
from certification.review.labels import Said, lock_surface, save_labels
from certification.review.sheets import Sheet
from core import limits
from core.accounts.roles import Role
from core.errors import Refusal
from core.http.access import require
from core.models import User
from core.prose import count, shorten
from judges.contracts.schema import Dimension
from judges.importers.columns import assign_columns, describe
from judges.importers.importing import Refused
from judges.importers.rows import Row, is_blank, lookup
from judges.importers.spellings import read_boolean
from judges.importers.tables import Table
from judges.models import Call, Cell
from judges.scales import BooleanScale, as_text, folded

ANSWERS = {
    "pass": "pass",
    "passed": "pass",
    "fail": "fail",
    "failed": "fail",
    "invented": "invented",
    "unsure": "unsure",
}
INVALID = "invalid_labels"


@dataclass
class ImportedLabels:
    new: int = 0
    duplicates: int = 0
    refused: Refused = field(default_factory=Refused)
    responses: set[int] = field(default_factory=set)
    counted: int = 0
    framed: int | None = None  # None while there is no frame.

    @property
    def summary(self) -> str:
        refused = count(self.refused.total, "row")
        return f"{count(self.new, 'new label')}, {count(self.duplicates, 'duplicate')}, {refused} refused"

    @property
    def counting(self) -> str:
        total = count(len(self.responses), "labelled response")
        if self.framed is None:
            return f"0 of the {total} count yet: a label counts only where the frame draws it, after soak approval."
        return (
            f"{self.counted:,} of the {total} count now. {self.framed:,} are in the frame, "
            "where a label counts once every row before it is labelled."
        )


def import_labels(
    table: Table,
    cell: Cell,
    *,
    reviewer: User,
    maps: Mapping[str, str],
    actor: str,
    dry_run: bool = False,
    progress: Callable[[], None] = lambda: None,
) -> ImportedLabels:
    require(reviewer, [Role.REVIEWER])
    columns, result, rows = _columns(table, cell, maps), ImportedLabels(), iter(table)
    while chunk := list(islice(rows, limits.BATCH_CALLS)):
        with transaction.atomic():
            cell = lock_surface(cell.surface_id)[cell.pk]
            said = _unrecorded(list(_read(chunk, cell, columns, result)), cell, reviewer, result)
            save_labels(cell.surface, said, reviewer=reviewer, source=Source.IMPORT, actor=actor)
            dossier = evaluate(candidacy_of(cell))
            if dossier.frozen:
                result.counted = sum(row.response_id in result.responses for row in dossier.counted)
                result.framed = sum(row.response_id in result.responses for row in dossier.frame)
            transaction.set_rollback(dry_run)
        progress()
    return result


def _columns(table: Table, cell: Cell, maps: Mapping[str, str]) -> dict[str, str]:
    dimensions = [dimension.name for dimension in cell.identity.dimensions]
    names = {"id": ["id"], "note": ["note"]} | {f"labels.{name}": [f"labels.{name}", name] for name in dimensions}
    columns = assign_columns(table.columns, names, maps)
    if "id" not in columns:
        raise Refusal(
            "missing_column", f"No column holds the call's id. Give --map id=COLUMN. {describe(table.columns)}"
        )
    if not any(name.startswith("labels.") for name in columns):
        example = f"--map labels.{dimensions[0]}=COLUMN"
        raise Refusal("missing_column", f"No column holds a label. Give {example}. {describe(table.columns)}")
    return columns


def _read(rows: list[Row], cell: Cell, columns: dict[str, str], result: ImportedLabels) -> Iterator[Said]:
    ids = [as_text(lookup(row.values, columns["id"])).strip() for row in rows]
    responses = defaultdict(set)
    calls = Call.objects.filter(cell=cell, given_id__in=[id for id in ids if id.isprintable()])
    for given_id, response in calls.values_list("given_id", "response_id"):
        responses[given_id].add(response)
    for row, given_id in zip(rows, ids, strict=True):
        try:
            yield from _said_in(row, given_id, responses[given_id], cell, columns)
        except Refusal as refusal:
            result.refused.add(row.line, refusal.detail)


def _said_in(row: Row, given_id: str, responses: set[int], cell: Cell, columns: dict[str, str]) -> list[Said]:
    if row.fault:
        raise Refusal(INVALID, row.fault)
    cells = {name: lookup(row.values, column) for name, column in columns.items()}
    answered = [d for d in cell.identity.dimensions if not is_blank(cells.get(f"labels.{d.name}"))]
    if answered and len(responses) != 1:
        trouble = "names several responses" if responses else "is no call of this cell"
        raise Refusal(INVALID, f"The id {shorten(given_id)!r} {trouble}.")
    note = "" if is_blank(cells.get("note")) else as_text(cells["note"])
    note = note.encode(errors="replace").decode().replace("\x00", "")[: limits.NOTE_CHARACTERS]
    return [Said(min(responses), d, _answer(cells[f"labels.{d.name}"], d), note) for d in answered]


def _answer(raw: Any, dimension: Dimension) -> str:
    """A label in so many words, or a person's score on the dimension's own scale."""
    if answer := ANSWERS.get(folded(raw)):
        return answer
    score = dimension.scale.read(read_boolean(raw) if isinstance(dimension.scale, BooleanScale) else raw)
    if score is None:
        detail = (
            f"{shorten(as_text(raw))!r} is not pass, fail, invented or unsure, nor on the scale of {dimension.name!r}."
        )
        raise Refusal(INVALID, detail)
    return "fail" if dimension.scale.fails(score) else "pass"


def _unrecorded(said: list[Said], cell: Cell, reviewer: User, result: ImportedLabels) -> list[Said]:
    """Without those that this reviewer has already given, so that importing twice adds nothing."""
    sheet = Sheet(cell.identity.dimensions, {one.response_id for one in said})
    new: dict[tuple[int, str, str], Said] = {}
    for one in said:
        marks = sheet.on(one.response_id, one.dimension.name)
        if not any((mark.reviewer_id, mark.value) == (reviewer.pk, one.value) for mark in marks):
            new.setdefault((one.response_id, one.dimension.name, one.value), one)
    result.new += len(new)
    result.duplicates += len(said) - len(new)
    result.responses.update(one.response_id for one in said)
    return list(new.values())
