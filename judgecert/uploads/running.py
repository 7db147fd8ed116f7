"""Rehearsing a plan, and carrying it out. A rehearsal runs the same importers and rolls them back."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from typing import Any

from certification.analysis.preview import preview_table
from certification.imports.labels import import_labels
from certification.labels.saving import lock_surface
from certification.lifecycle.candidacies import live_candidacies
from certification.lifecycle.status import bring_up_to_date
from certification.stats import load_libraries
from core.errors import Conflict
from core.locks import Lock, hold, rolled_back
from core.models import User
from core.prose import count, listing
from grants import contracts
from judgecert.uploads.outcomes import Outcome, Part, of_calls, of_labels
from judgecert.uploads.plans import Calls, Labels, Plan, Source
from judgecert.uploads.storage import Paths
from judges.calls.receipts import Loss
from judges.cells import find_cell
from judges.contracts.reading import read_contract
from judges.importers.importing import import_calls
from judges.importers.joining import key_columns, key_of
from judges.importers.rows import Row, is_blank, lookup, text_at
from judges.importers.tables import Table
from judges.models import Cell, Surface

# Labels on new calls are rehearsed with them in one transaction, which holds up the surface, so only so many rows are.
MOST_REHEARSED = 300


@dataclass
class Run:
    plan: Plan
    paths: Paths
    user: User
    progress: Callable[[float], None] = lambda share: None  # Called between transactions.

    def rehearse(self) -> Outcome:
        with rolled_back():
            outcome = self._add_cells()
            targets = [find_cell(calls.cell) for calls in self.plan.calls]
        for step, (calls, cell) in enumerate(zip(self.plan.calls, targets, strict=True)):
            table = self._table()
            result = import_calls(
                table,
                cell,
                calls.options(self.paths.joined),
                actor=self.user.name,
                dry_run=True,
                setup=self._add_cells,
                progress=partial(self._report, step, table),
            )
            outcome.parts.append(of_calls(calls.cell, result))
        outcome.parts += starmap(self._rehearse_labels, enumerate(self.plan.labels))
        return outcome

    def carry_out(self, *, agrees: Callable[[str, Loss], bool], key: str | None = None) -> Outcome:
        """Import the file. Run again under the same `key`, it goes on from where it was stopped."""
        if self.plan.preview:
            return self._preview(self.plan.preview)
        outcome, actor = self._add_cells(), self.user.name
        for step, calls in enumerate(self.plan.calls):
            table = self._table()
            result = import_calls(
                table,
                find_cell(calls.cell),
                calls.options(self.paths.joined),
                actor=actor,
                key=key,
                agrees=lambda question, cell=calls.cell: agrees(cell, question.loss),  # type: ignore[misc]
                progress=partial(self._report, step, table),
            )
            outcome.parts.append(of_calls(calls.cell, result))
        for step, labels in enumerate(self.plan.labels, len(self.plan.calls)):
            table = self._table()
            report = partial(self._report, step, table)
            stored = import_labels(table, find_cell(labels.cell), labels.options, actor=actor, key=key, progress=report)
            outcome.parts.append(of_labels(labels.cell, stored))
        for name in self.plan.cells:
            bring_up_to_date(find_cell(name))
            self.progress(1)
        return outcome

    def _add_cells(self) -> Outcome:
        """Apply the plan's contract, unless it would do more than add to the site."""
        if not self.plan.contract:
            return Outcome()
        applied = contracts.apply(read_contract(self.plan.contract), actor=self.user.name, check=_only_adds)
        return Outcome(created=[one.name for one in applied.changes if one.kind == "cell"], warnings=applied.warnings)

    def _rehearse_labels(self, step: int, labels: Labels) -> Part:
        if self.plan.calls:
            return self._rehearse_with_their_calls(labels)
        table = self._table()
        return self._try_labels(labels, table, dry_run=True, progress=partial(self._report, step, table))

    def _rehearse_with_their_calls(self, labels: Labels) -> Part:
        """Labels attach to stored calls and may settle a review, so their rows' calls are stored first."""
        most = max(MOST_REHEARSED // len(self.plan.calls), 1)
        rows = self.plan.source.kept_excerpt(self.paths.file, most, partial(_may_hold_a_label, labels))
        if not rows.kept:
            rows = self.plan.source.kept_excerpt(self.paths.file, 1)
        partners = {on: self._partners(rows, on) for on in {calls.join_on for calls in self.plan.calls}}
        load_libraries()
        with rolled_back():
            self._lock(labels.cell.rpartition("/")[2])
            self._add_cells()
            for calls in self.plan.calls:
                # Without its time, since so few rows may not show whether the day or the month comes first.
                timeless = calls.model_copy(update={"maps": calls.maps | {"at": ""}})
                options = replace(timeless.options(None), join=partners[calls.join_on])
                import_calls(rows, find_cell(calls.cell), options, actor=self.user.name)
            part = self._try_labels(labels, rows)
        if rows.cut_short:
            first = count(most, "labelled row")
            part.warnings.insert(0, f"These figures and their stakes are for the first {first}. All are imported.")
        return part

    def _partners(self, rows: Table, join_on: str | None) -> Table | None:
        """Read those rows of the joined file that belong to these."""
        if not (joined := self.paths.joined):
            return None
        ours, theirs = key_columns(rows, Table(joined), join_on)
        keys = {key_of(row, ours) for row in rows} - {""}
        return Source().kept_excerpt(joined, sys.maxsize, lambda row: text_at(row.values, theirs) in keys)

    def _try_labels(self, labels: Labels, rows: Table, **how: Any) -> Part:
        cell = find_cell(labels.cell)
        result = import_labels(rows, cell, labels.options, actor=self.user.name, **how)
        part = of_labels(labels.cell, result)
        part.import_id, part.stakes = None, part.stakes + _stakes_of_disputes(result.opened, cell)
        return part

    def _lock(self, surface: str) -> None:
        """Take the locks in their usual order, since each importer by itself would take the ledger's too early."""
        if self.plan.contract:
            hold(Lock.CONTRACTS)
        for id in Surface.objects.filter(name=surface).values_list("id", flat=True):
            lock_surface(id)

    def _preview(self, scores: Calls) -> Outcome:
        cell, model = find_cell(scores.cell), scores.model or "(not named)"
        tried = preview_table(
            self._table(), cell, model=model, maps=scores.maps, actor=self.user.name, viewer=self.user
        )
        return Outcome(preview=tried, policy=cell.terms.policy)

    def _table(self) -> Table:
        return self.plan.source.table(self.paths.file)

    def _report(self, step: int, table: Table) -> None:
        steps = len(self.plan.calls) + len(self.plan.labels)
        self.progress((step + table.bytes_read / table.path.stat().st_size) / steps)


def _only_adds(applied: contracts.ContractResult) -> None:
    for change in applied.changes:
        if change.action != "created":
            detail = f"The site has another {change.kind} named {change.name!r}, and an upload never changes one."
            raise Conflict("name_taken", f"{detail} Give this one a new name, or import into the cell that exists.")


def _stakes_of_disputes(opened: int, cell: Cell) -> list[str]:
    """How a dispute is settled may end a grant, in any cell that shares its labels."""
    asked = {one.question_digest for one in cell.identity.dimensions}
    approved = live_candidacies().filter(cell__surface=cell.surface_id, soak_approval__isnull=False)
    names = {one.cell.name for one in approved if any(d.question_digest in asked for d in one.identity.dimensions)}
    if not opened or not names:
        return []
    disputes = count(opened, "dispute")
    return [f"It would open {disputes}. Settling against the judge may fail {listing(sorted(names))}, or end a grant."]


def _may_hold_a_label(labels: Labels, row: Row) -> bool:
    columns = [column for field, column in labels.options.maps.items() if field.startswith("labels.")]
    return bool(row.fault or not columns) or not all(is_blank(lookup(row.values, column)) for column in columns)
