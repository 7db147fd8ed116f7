"""Routes that list imports, and withdraw one."""

from django.http import HttpRequest
from pydantic import BaseModel, Field

from certification.imports.listing import ImportRecord, imports, record_of
from certification.imports.withdrawal import Effects, effects_of, find_import, withdraw_import
from core.accounts.roles import READERS, Role
from core.http.api import Paging, Route, operation
from core.validation import CellName, Note, Strict
from judges.cells import find_cell


class WhichImports(Paging):
    cell: CellName | None = None


class ImportRecords(BaseModel):
    results: list[ImportRecord]
    next: str | None


class Imports(Route):
    @operation(*READERS, name="list_imports", query=WhichImports, reply=ImportRecords)
    def get(self, request: HttpRequest, query: WhichImports) -> ImportRecords:
        """Imports of calls and labels, newest first: all of them, or those that one cell counts."""
        rows, following = self.page(imports(find_cell(query.cell) if query.cell else None), "-id")
        return ImportRecords(results=list(map(record_of, rows)), next=following)


class Withdrawing(Strict):
    note: Note = ""
    confirmation: str | None = Field(None, max_length=64)


class ImportWithdrawal(Route):
    @operation(*READERS, name="preview_withdrawal", reply=Effects)
    def get(self, request: HttpRequest, id: int) -> Effects:
        """What withdrawing the import would do. Nothing is changed."""
        return effects_of(find_import(id))

    @operation(Role.OPERATOR, name="withdraw_import", body=Withdrawing, reply=ImportRecord)
    def post(self, request: HttpRequest, body: Withdrawing, id: int) -> ImportRecord:
        """Withdraw the import. If that cuts a cell, give the preview's `confirmation`."""
        return record_of(withdraw_import(id, actor=self.user.name, note=body.note, confirmation=body.confirmation))
