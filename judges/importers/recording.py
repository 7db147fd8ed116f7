"""Keeping the record of an import while it runs, so that all that it stored can be withdrawn."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from django.db import transaction

from core.errors import Conflict, Refusal
from core.ledger.writing import record
from judges.importers.tables import Table
from judges.models import Call, Cell, Import


class Total(Protocol):
    total: int


class Result(Protocol):
    import_id: int | None
    new: int
    duplicates: int

    @property
    def refused(self) -> Total: ...


class Recorder:
    """The record is made with the first row that is stored, so a file that adds nothing leaves none."""

    def __init__(
        self, kind: Import.Kind, cell: Cell, table: Table, settings: dict[str, Any], *, actor: str, key: str | None
    ) -> None:
        self.actor = actor
        resumed = Import.objects.filter(kind=kind, cell=cell.pk, key=key).first() if key else None
        self.record = resumed or Import(
            kind=kind,
            surface_id=cell.surface_id,
            cell=cell,
            entered_by=actor,
            file_name=table.path.name.encode(errors="replace").decode(),
            settings=json.loads(json.dumps(settings, ensure_ascii=False).encode(errors="replace")),
            key=key or "",
        )
        self.stored_before: int = self.record.counts.get("new", 0)

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.record.counts)

    def add(self, **counts: int) -> Import:
        """Count a batch, inside the transaction that stores it and under the cell's lock."""
        if self.record.pk:
            self.record.refresh_from_db(fields=["counts", "call_spans", "withdrawal"])
        if self.record.withdrawal:
            raise Conflict("withdrawn", f"Import {self.record.pk} was withdrawn while it ran, so it has stopped.")
        self.record.counts = dict(self.counts + Counter(counts))
        self.record.save()
        return self.record

    def add_calls(self, *, after: int, new: int) -> None:
        """Count the calls that were just stored, with ids above `after`. The cell is locked, so they are its newest."""
        self.add(new=new)
        lately = Call.objects.filter(cell=self.record.cell_id, id__gt=after)
        ids = list(lately.order_by("-id").values_list("id", flat=True)[:new])
        spans = self.record.call_spans
        first = spans.pop()[0] if spans and spans[-1][1] == ids[-1] - 1 else ids[-1]
        spans.append([first, ids[0]])
        self.record.save(update_fields=["call_spans"])

    @contextmanager
    def running(self, result: Result) -> Iterator[None]:
        """Put the import into the history when it ends, or when a refusal stops it partway."""
        try:
            yield
        except Refusal:
            self._close(result, finished=False)
            raise
        self._close(result, finished=True)

    def _close(self, result: Result, *, finished: bool) -> None:
        stored = Import.objects.filter(pk=self.record.pk or 0).first()  # Its first batch may have been rolled back.
        if stored is None:
            return
        again = min(self.stored_before, result.duplicates)
        result.import_id, result.new, result.duplicates = stored.pk, result.new + again, result.duplicates - again
        stored.counts |= {"duplicates": result.duplicates, "refused": result.refused.total}
        stored.finished = finished
        with transaction.atomic():
            stored.save(update_fields=["counts", "finished"])
            facts = describe_import(stored) | {"settings": stored.settings, "finished": finished}
            record("import.recorded", actor=self.actor, subject=subject_of(stored), **facts)


def describe_import(stored: Import) -> dict[str, Any]:
    return {"import": stored.pk, "kind": stored.kind, "file": stored.file_name, "counts": stored.counts}


def subject_of(stored: Import) -> str:
    """Name what an import's history is filed under: its cell or, since labels are shared, their surface."""
    return stored.cell.name if stored.cell and stored.kind == Import.Kind.CALLS else stored.surface.name
