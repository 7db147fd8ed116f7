"""Importing labels that a team already has. They count only where a frame draws their response."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db import transaction

from certification.labels.holds import import_warnings, report_imports
from certification.labels.saving import NewLabel, lock_surface, save_imported_labels
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.progress import advance_candidacy
from certification.models import Label, LabelImport
from certification.review.attesting import attest, imports_for, summarise
from certification.rules.truth import Answer
from core import limits
from core.accounts.access import require
from core.accounts.roles import Role
from core.errors import Refusal
from core.models import User
from core.prose import count, shorten
from core.sql import one_of
from judges.calls.schema import identify_response
from judges.contracts.schema import Dimension
from judges.importers.columns import assign_columns, describe
from judges.importers.importing import Refused
from judges.importers.rows import Row, is_blank, lookup, loosely, text_at
from judges.importers.spellings import Ambiguous, is_nothing, read_score
from judges.importers.tables import Table
from judges.importers.tools.results import SCORES
from judges.models import RESPONSE_PARTS, Call, Cell
from judges.scales import as_text, folded

ANSWERS = {answer.value: answer for answer in Answer} | {"passed": Answer.PASS, "failed": Answer.FAIL}
LABELS = "labels."
SIGNS_OF_CALLS = {"model", "mode", "critique", "human"}
INVALID = "invalid_labels"


@dataclass
class ImportedLabels:
    new: int = 0
    duplicates: int = 0
    refused: Refused = field(default_factory=Refused)
    responses: set[int] = field(default_factory=set)
    counted: int = 0
    framed: int | None = None  # None while there is no frame.
    warnings: list[str] = field(default_factory=list)
    held_repeats: set[tuple[int, int]] = field(default_factory=set)  # Duplicates of held labels: import, label.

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
    attested: bool = False,
    dry_run: bool = False,
    progress: Callable[[], None] = lambda: None,
) -> ImportedLabels:
    """Import a file of labels. `attested` is the actor's word that people made them, so that none is held."""
    require(reviewer, [Role.REVIEWER])
    columns, result, rows = _columns(table, cell, maps), ImportedLabels(), iter(table)
    file = LabelImport(surface=cell.surface, reviewer=reviewer, entered_by=actor)
    # What counts depends on the batches before, so a dry run keeps them all until its end.
    with transaction.atomic() if dry_run else nullcontext():
        while chunk := list(islice(rows, limits.BATCH_CALLS)):
            with transaction.atomic():
                cell = lock_surface(cell.surface_id)[cell.pk]
                labels = _unrecorded(list(_read(chunk, cell, columns, result)), reviewer, result)
                if labels and file.pk is None:
                    file.save()
                    if attested:
                        attest(cell, [file.pk], actor=actor)
                if labels:
                    save_imported_labels(file, labels)
                if attested:
                    _attest_repeated(cell, result, actor)
                dossier = advance_candidacy(candidacy_of(cell))
            if dossier.frozen:
                result.counted = sum(row.response_id in result.responses for row in dossier.counted)
                result.framed = sum(row.response_id in result.responses for row in dossier.frame)
            progress()
        result.warnings = list(_warnings(cell, file))
        if dry_run:
            transaction.set_rollback(True)
    return result


def _attest_repeated(cell: Cell, result: ImportedLabels, actor: str) -> None:
    """Attest the earlier imports whose every held label the file repeats, as when it is run again to attest it."""
    repeated = Counter(import_id for import_id, _ in result.held_repeats)
    earlier = map(summarise, imports_for(cell).filter(pk__in=repeated))
    if whole := [one.id for one in earlier if one.held == repeated[one.id]]:
        attest(cell, whole, actor=actor)


def _warnings(cell: Cell, file: LabelImport) -> Iterator[str]:
    for stored in imports_for(cell).filter(pk=file.pk or 0, attestation=None):
        for hold in summarise(stored).holds:
            yield (
                f"{count(hold.labels, 'label')} of this file on {hold.dimension!r} will not count: {hold.agreed:,} of "
                f"{hold.compared:,} compared are the verdict of {hold.judge}. Is the column the judge's own? If "
                "people did make them, import the file again and attest it (--attest)."
            )
    yield from import_warnings(report_imports(cell.surface_id, cell.identity.dimensions))


def _columns(table: Table, cell: Cell, maps: Mapping[str, str]) -> dict[str, str]:
    dimensions = [dimension.name for dimension in cell.identity.dimensions]
    names = {name: [name] for name in ("id", "note", *RESPONSE_PARTS) if name in maps or name not in dimensions}
    names |= {f"{LABELS}{name}": [f"{LABELS}{name}", name] for name in dimensions}
    columns = assign_columns(table.columns, names, maps)
    if not {"id", "output", "url"} & columns.keys():
        raise Refusal(
            "missing_column", f"No column holds the call's id. Give --map id=COLUMN. {describe(table.columns)}"
        )
    labels = {name: column for name, column in columns.items() if name.startswith(LABELS)}
    if not labels:
        example = f"--map labels.{dimensions[0]}=COLUMN"
        raise Refusal("missing_column", f"No column holds a label. Give {example}. {describe(table.columns)}")
    for name, column in labels.items():
        _check_not_the_judges(table, name, column, mapped=name in maps)
    return columns


def _check_not_the_judges(table: Table, name: str, column: str, *, mapped: bool) -> None:
    """A judge whose own verdicts are taken for people's labels would look perfect."""
    if table.tool and column.startswith(SCORES):
        raise Refusal("invalid_map", f"{column!r} is a grader's score, not a person's label.")
    has_calls = table.tool or any(loosely(other) in SIGNS_OF_CALLS for other in table.columns)
    if has_calls and not mapped and loosely(column) != loosely(name):
        raise Refusal(
            "ambiguous_file",
            f"The column {column!r} may be the judge's own score. Say which holds people's with --map {name}=COLUMN.",
        )


def _read(rows: list[Row], cell: Cell, columns: dict[str, str], result: ImportedLabels) -> Iterator[NewLabel]:
    keys = [_key(row, columns) for row in rows]
    by = "given_id" if "id" in columns else "response__digest"
    # The surface is named so that a digest is looked up by its index.
    calls = Call.objects.filter(cell=cell, response__surface=cell.surface_id)
    responses = defaultdict(set)
    for key, response in calls.filter(**{f"{by}__in": [k for k in keys if _storable(k)]}).values_list(
        by, "response_id"
    ):
        responses[key].add(response)
    for row, key in zip(rows, keys, strict=True):
        try:
            yield from _labels_in(row, key, responses[key], cell, columns)
        except Refusal as refusal:
            result.refused.add(row.line, refusal.detail)


def _key(row: Row, columns: dict[str, str]) -> str:
    """The call's id or, in a file without ids, the digest of the response."""
    if "id" in columns:
        return text_at(row.values, columns["id"])
    parts = {name: lookup(row.values, columns[name]) for name in RESPONSE_PARTS if name in columns}
    try:
        return identify_response({name: part for name, part in parts.items() if not is_blank(part)})[1]
    except ValueError:  # No call could have held it.
        return ""


def _storable(key: str) -> bool:
    return "\x00" not in key and key.encode(errors="replace").decode() == key


def _labels_in(row: Row, key: str, responses: set[int], cell: Cell, columns: dict[str, str]) -> list[NewLabel]:
    if row.fault:
        raise Refusal(INVALID, row.fault)
    cells = {name: lookup(row.values, column) for name, column in columns.items()}
    answered = [d for d in cell.identity.dimensions if _is_answer(cells.get(f"{LABELS}{d.name}"), d)]
    if answered and len(responses) != 1:
        trouble = "names several responses" if responses else "is no call of this cell"
        by_id = f"The id {shorten(key)!r} {trouble}."
        raise Refusal(INVALID, by_id if "id" in columns else "No call of this cell has the row's response.")
    note = "" if is_blank(cells.get("note")) else as_text(cells["note"])
    note = note.encode(errors="replace").decode().replace("\x00", "")[: limits.NOTE_CHARACTERS]
    return [NewLabel(min(responses), d, _answer(cells[f"{LABELS}{d.name}"], d), note) for d in answered]


def _is_answer(raw: Any, dimension: Dimension) -> bool:
    return not is_nothing(raw) or dimension.scale.read(raw) is not None


def _answer(raw: Any, dimension: Dimension) -> Answer:
    """A label in so many words, or a person's score on the dimension's own scale."""
    if answer := ANSWERS.get(folded(raw)):
        return answer
    try:
        score = dimension.scale.read(read_score(raw, dimension.scale))
    except Ambiguous:
        raise Refusal(INVALID, f"{raw!r} can be read in two ways. Write pass or fail instead.") from None
    if score is None:
        detail = (
            f"{shorten(as_text(raw))!r} is not pass, fail, invented or unsure, nor on the scale of {dimension.name!r}."
        )
        raise Refusal(INVALID, detail)
    return Answer.FAIL if dimension.scale.fails(score) else Answer.PASS


def _unrecorded(labels: list[NewLabel], reviewer: User, result: ImportedLabels) -> list[NewLabel]:
    """Leave out those that this reviewer has already given, so that importing twice adds nothing.

    A held label is a duplicate only where the file has nothing new on its question. Otherwise the right file, after
    the wrong one, would count only where it differs from the judge.
    """
    responses = {one.response_id for one in labels}
    earlier = Label.objects.filter(one_of("response_id", responses), reviewer=reviewer).values_list(
        "response_id", "question_digest", "value", "imported__held_at_entry", "imported__label_import", "id"
    )
    counting = {row[:3] for row in earlier if not row[3]}
    held = {row[:3]: row[4:] for row in earlier.order_by("id") if row[3]}
    given: dict[tuple[int, str, str], NewLabel] = {}
    for one in labels:
        given.setdefault((one.response_id, one.dimension.question_digest, one.value), one)
    fresh = {question for _, question, _ in given.keys() - counting - held.keys()}
    new = [one for key, one in given.items() if key not in counting and key[1] in fresh]
    result.held_repeats.update(held[key] for key in given.keys() & held.keys() if key[1] not in fresh)
    result.new += len(new)
    result.duplicates += len(labels) - len(new)
    result.responses.update(responses)
    return new
