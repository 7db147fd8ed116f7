"""The long operations that must not hold decisions up, each with the cell that it is done on."""

import csv
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings

from benchmarks import monitored, traffic
from certification.imports.labels import import_labels
from certification.imports.options import LabelOptions
from certification.imports.withdrawal import effects_of, withdraw_import
from certification.lifecycle.progress import refresh
from grants.contracts import apply, stage
from judgecert.uploads.plans import Calls, Labels, Plan
from judgecert.uploads.running import Run
from judgecert.uploads.storage import Paths
from judges.cells import find_cell
from judges.contracts.schema import Contract
from judges.importers.importing import import_calls
from judges.importers.mapping import Options
from judges.importers.tables import Table
from judges.models import Import

UNKNOWN_SCORES, SPOT_CHECKS = 50, 20
_edits = count()


class Sizes(NamedTuple):
    uncounted: int
    quoted: int
    edited_cells: int
    new_cells: int
    traffic: int
    labels: int
    grants: int
    checks: int  # Finished spot checks of each grant. A quiet year has 1,825.


SIZES = {
    "small": Sizes(10_000, 400, edited_cells=100, new_cells=500, traffic=4_000, labels=2_000, grants=2, checks=100),
    "usual": Sizes(100_000, 2_000, 1_000, new_cells=9_000, traffic=20_000, labels=4_000, grants=8, checks=1_825),
    "large": Sizes(1_000_000, 5_000, 1_000, new_cells=9_000, traffic=100_000, labels=20_000, grants=20, checks=3_650),
}


class Operation(NamedTuple):
    title: str  # It may name the fields of Sizes.
    set_up: Callable[[str, Sizes], object]  # Given the cell's name, as `act` is. It creates the cell.
    act: Callable[[str, Sizes], object]
    repeats: int = 1  # So that a short one is met by enough decisions.


def cell_of(name: str) -> str:
    """Each operation has its own judge, rubric and surface, so that none touches another's cells."""
    return f"{name}/{name}/f/{name}"


def _contract(cell: str, surfaces: int = 1, *, edited: bool = False) -> dict[str, Any]:
    name = cell.partition("/")[0]
    made = traffic.contract([name, *(f"{name}-{number}" for number in range(1, surfaces))], name, name)
    made["judges"][0]["prompt"] += f" Edit {next(_edits)}." * edited
    return made


def _apply(contract: dict[str, Any], *, dry_run: bool = False) -> None:
    apply(Contract.model_validate(contract), actor="benchmark", dry_run=dry_run)


def _with_calls(cell: str, calls: int) -> None:
    _apply(_contract(cell))
    traffic.report(cell, calls)


def _with_many_dimensions(cell: str, _: Sizes) -> None:
    contract = _contract(cell)
    dimensions = contract["rubrics"][0]["facets"][0]["dimensions"]
    dimensions += [dimensions[0] | {"name": f"dimension-{number}"} for number in range(1, UNKNOWN_SCORES)]
    _apply(contract)


def _report_unknown_scores(cell: str, _: Sizes) -> None:
    scores = {f"dimention_{number}": True for number in range(UNKNOWN_SCORES)}
    traffic.store([traffic.call(cell) | {"scores": scores} for _ in range(1000)])


def _with_quotes(cell: str, sizes: Sizes) -> None:
    _apply(_contract(cell))
    traffic.report_long(cell, sizes.quoted, characters=50_000)
    refresh(find_cell(cell).pk)


def _under_review(cell: str, _: Sizes) -> None:
    _with_calls(cell, 2500)
    traffic.approve(cell)


def _label(cell: str, _: Sizes) -> None:
    if not traffic.review_one(cell):
        raise RuntimeError("there is nothing left to label")


def _with_many_grants(cell: str, sizes: Sizes) -> None:
    name = cell.partition("/")[0]
    judges = [name, *(f"{name}-{number}" for number in range(1, sizes.grants))]
    for judge in judges:
        _apply(traffic.contract([name], judge, name))
    monitored.grant_and_monitor([f"{judge}/{name}/f/{name}" for judge in judges], done=sizes.checks, owed=SPOT_CHECKS)


def _granted_and_busy(cell: str, sizes: Sizes) -> None:
    _with_calls(cell, sizes.traffic)
    traffic.certify(cell)


def _stage(cell: str, _: Sizes) -> None:
    if not stage(Contract.model_validate(_contract(cell, edited=True)), actor="benchmark").staged:
        raise RuntimeError("nothing was staged")


def _file_of(cell: str) -> Path:
    return Path(settings.HOME, f"{cell.partition('/')[0]}.csv")


def _write(cell: str, rows: list[dict[str, Any]]) -> None:
    with _file_of(cell).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _as_row(call: dict[str, Any]) -> dict[str, Any]:
    return {name: call[name] for name in ("id", "input", "output", "critique")} | dict(call["scores"])


def _with_a_file_of_calls(cell: str, sizes: Sizes) -> None:
    _apply(_contract(cell))
    _write(cell, [_as_row(traffic.call(cell)) for _ in range(sizes.traffic)])


def _import_calls(cell: str, sizes: Sizes) -> None:
    result = import_calls(Table(_file_of(cell)), find_cell(cell), Options(model="m", mode="live"))
    if result.new != sizes.traffic:
        raise RuntimeError(result.summary)


def _with_imported_calls(cell: str, sizes: Sizes) -> None:
    _with_a_file_of_calls(cell, sizes)
    _import_calls(cell, sizes)
    refresh(find_cell(cell).pk)


def _with_a_file_of_labels(cell: str, sizes: Sizes) -> None:
    _with_calls(cell, sizes.labels)
    traffic.approve(cell)
    judged = find_cell(cell).call_set.values_list("given_id", "scores")
    # One in nine differs from the judge, or the labels would be held for repeating it.
    _write(cell, [{"id": id, "ok": scores["ok"] != (place % 9 == 0)} for place, (id, scores) in enumerate(judged)])


def _import_labels(cell: str, sizes: Sizes, *, dry_run: bool = False) -> None:
    options = LabelOptions(reviewer=traffic.person().name)
    result = import_labels(Table(_file_of(cell)), find_cell(cell), options, actor="benchmark", dry_run=dry_run)
    if result.new != sizes.labels or result.held:
        raise RuntimeError(result.summary)


def _with_imported_labels(cell: str, sizes: Sizes) -> None:
    _with_a_file_of_labels(cell, sizes)
    _import_labels(cell, sizes)


def _with_a_file_of_both(cell: str, sizes: Sizes) -> None:
    _under_review(cell, sizes)
    calls = enumerate(traffic.call(cell) for _ in range(sizes.labels))
    _write(cell, [_as_row(one) | {"human": one["scores"]["ok"] != (place % 9 == 0)} for place, one in calls])


def _check_upload(cell: str, _: Sizes) -> None:
    labels = Labels(cell=cell, options=LabelOptions(reviewer=traffic.person().name, maps={"labels.ok": "human"}))
    plan = Plan(calls=[Calls(cell=cell, model="m", mode="live")], labels=[labels])
    outcome = Run(plan, Paths(_file_of(cell), None), traffic.person()).rehearse()
    if not all(part.counts["new"] for part in outcome.parts):
        raise RuntimeError([part.summary for part in outcome.parts])


def _withdraw(cell: str, _: Sizes) -> None:
    stored = Import.objects.get(cell__name=cell)
    withdraw_import(stored.pk, actor="benchmark", confirmation=effects_of(stored).confirmation)


def _spin(cell: str, _: Sizes) -> None:
    until = time.monotonic() + 1
    while time.monotonic() < until:
        pass


BUSY_LOOP = Operation("A busy loop", lambda cell, _: _apply(_contract(cell)), _spin, repeats=15)
OPERATIONS = {
    "unknown": Operation("1,000 calls with 50 unknown scores", _with_many_dimensions, _report_unknown_scores, 8),
    "quoted": Operation(
        "Approving {quoted:,} quoted responses of 50 KB", _with_quotes, lambda cell, _: traffic.approve(cell)
    ),
    "uncounted": Operation(
        "Approving {uncounted:,} uncounted calls",
        lambda cell, sizes: _with_calls(cell, sizes.uncounted),
        lambda cell, _: traffic.approve(cell),
    ),
    "dry-run": Operation(
        "A dry run over {edited_cells:,} cells",
        lambda cell, sizes: _apply(_contract(cell, sizes.edited_cells)),
        lambda cell, sizes: _apply(_contract(cell, sizes.edited_cells, edited=True), dry_run=True),
    ),
    "label": Operation("A label", _under_review, _label, 45),
    "spot-check": Operation(
        "A spot check of {grants} grants, each with {checks:,} done", _with_many_grants, _label, SPOT_CHECKS
    ),
    "staging": Operation("A staging on {traffic:,} calls", _granted_and_busy, _stage, 8),
    "calls": Operation("Importing {traffic:,} calls", _with_a_file_of_calls, _import_calls),
    "labels": Operation("Importing {labels:,} labels", _with_a_file_of_labels, _import_labels),
    "labels-dry": Operation(
        "A dry run of {labels:,} labels",
        _with_a_file_of_labels,
        lambda cell, sizes: _import_labels(cell, sizes, dry_run=True),
    ),
    "upload": Operation("Checking an upload of {labels:,} labelled calls", _with_a_file_of_both, _check_upload),
    "labels-withdrawal": Operation("Withdrawing {labels:,} labels", _with_imported_labels, _withdraw),
    "withdrawal": Operation("Withdrawing {traffic:,} calls", _with_imported_calls, _withdraw),
    # Last, since each new cell leaves a job.
    "creating": Operation(
        "Creating {new_cells:,} cells",
        lambda cell, _: _apply(_contract(cell)),
        lambda cell, sizes: _apply(_contract(cell, 1 + sizes.new_cells)),
    ),
}


def perform(name: str, size: str) -> None:
    operation = OPERATIONS.get(name, BUSY_LOOP)
    for _ in range(operation.repeats):
        operation.act(cell_of(name), SIZES[size])
