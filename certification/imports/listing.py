"""Imports as the route, the command and the pages list them."""

from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from pydantic import BaseModel

from core.prose import count
from judges.models import Cell, Import
from judges.scales import as_text


class Withdrawal(BaseModel):
    by: str
    at: datetime
    note: str
    cut: list[str]  # Cells.


class ImportRecord(BaseModel):
    id: int
    kind: Import.Kind
    surface: str
    cell: str | None
    file: str
    entered_by: str
    created_at: datetime
    finished: bool
    stored: int
    duplicates: int | None  # None until it has ended.
    refused: int | None
    outvoted: int
    settings: dict[str, Any]
    withdrawal: Withdrawal | None

    @property
    def contents(self) -> str:
        return count(self.stored, self.kind.removesuffix("s"))

    @property
    def said(self) -> list[tuple[str, str]]:
        """What the importer said of the file, beside its columns."""
        return [
            (name, "yes" if value is True else as_text(value))
            for name, value in self.settings.items()
            if name != "maps"
        ]

    @property
    def place(self) -> str:
        return self.cell or self.surface


def imports(cell: Cell | None = None) -> QuerySet[Import]:
    """Select all imports, newest first, or those that a cell counts: its own calls, and its surface's labels."""
    everything = Import.objects.select_related("cell", "surface").order_by("-id")
    return everything.filter(Q(cell=cell) | Q(surface=cell.surface_id, kind=Import.Kind.LABELS)) if cell else everything


def record_of(stored: Import) -> ImportRecord:
    return ImportRecord(
        id=stored.pk,
        kind=Import.Kind(stored.kind),
        surface=stored.surface.name,
        cell=stored.cell.name if stored.cell else None,
        file=stored.file_name,
        entered_by=stored.entered_by,
        created_at=stored.created_at,
        finished=stored.finished,
        stored=stored.counts["new"],
        duplicates=stored.counts.get("duplicates"),
        refused=stored.counts.get("refused"),
        outvoted=stored.counts.get("outvoted", 0),
        settings=stored.settings,
        withdrawal=stored.withdrawal,
    )
