"""Routes for a cell's status, its soak, its successor and its certificates."""

from typing import Any

from django.http import HttpRequest
from pydantic import BaseModel, Field, StrictBool

from certification.evidence.report import CellStatus
from certification.lifecycle import successors
from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.status import status_of, statuses, successor_status, wanted_responses
from certification.models import Certificate
from certification.review import queue
from core.accounts.roles import READERS, STOPPERS, Role
from core.http.api import Paging, Route, operation
from core.validation import Note, Strict
from judges.cells import cell_at, cells
from judges.models import Cell, body_of, parts_in


class CellPage(BaseModel):
    results: list[CellStatus]
    next: str | None


class Cells(Route):
    @operation(*READERS, name="list_cells", query=Paging, reply=CellPage, checks_token_scope=True)
    def get(self, request: HttpRequest, query: Paging) -> CellPage:
        """Every cell's status."""
        rows, following = self.page(cells().filter(self.token_scope.within("surface")), "id")
        return CellPage(results=statuses(rows), next=following)


class OneCell(Route):
    @operation(*READERS, name="read_cell", reply=CellStatus)
    def get(self, request: HttpRequest, **path: str) -> CellStatus:
        """Where the cell stands, and who must do what next."""
        return status_of(cell_at(**path))


class SoakAnswer(Strict):
    approved: StrictBool
    note: Note = ""
    required_n: int | None = Field(None, gt=0, le=10**9)
    check_failures: StrictBool = False
    seen_through: int | None = Field(None, ge=0, lt=10**18)  # The `soak.last_call` of the status that you read.


class SoakApproval(Route):
    @operation(Role.APPROVER, name="answer_soak", body=SoakAnswer, reply=CellStatus)
    def post(self, request: HttpRequest, body: SoakAnswer, **path: str) -> CellStatus:
        """Approve the soak, attesting that reporting does not depend on the verdict, or ask for a larger N."""
        cell = cell_at(**path)
        answer_soak(cell, approver=self.user, **body.model_dump())
        return status_of(cell)


class Successor(Route):
    @operation(*READERS, name="read_successor", reply=CellStatus)
    def get(self, request: HttpRequest, **path: str) -> CellStatus:
        """Where the cell's staged successor stands, and who must do what next."""
        return successor_status(cell_at(**path))

    @operation(*STOPPERS, name="withdraw_successor", reply={204: None})
    def delete(self, request: HttpRequest, **path: str) -> None:
        """Withdraw the successor. The present judge is left as it is."""
        successors.withdraw(cell_at(**path), actor=self.user.name)


class SuccessorSoakApproval(Route):
    @operation(Role.APPROVER, name="answer_successor_soak", body=SoakAnswer, reply=CellStatus)
    def post(self, request: HttpRequest, body: SoakAnswer, **path: str) -> CellStatus:
        """Approve the successor's soak, which fixes its route, or ask for a larger N."""
        cell = cell_at(**path)
        answer_soak(cell, approver=self.user, successor=True, **body.model_dump())
        return successor_status(cell)


class ToScore(queue.Shown):
    digest: str


class WantedPage(BaseModel):
    results: list[ToScore]
    next: str | None


class WantedOfCell(Route):
    @operation(Role.OPERATOR, Role.AUDITOR, name="list_wanted", query=Paging, reply=WantedPage)
    def get(self, request: HttpRequest, query: Paging, **path: str) -> WantedPage:
        """The responses that a judge which was applied without staging must score to use the bridge."""
        return _wanted_page(self, cell_at(**path), successor=False)


class WantedOfSuccessor(Route):
    @operation(Role.OPERATOR, Role.AUDITOR, name="list_successor_wanted", query=Paging, reply=WantedPage)
    def get(self, request: HttpRequest, query: Paging, **path: str) -> WantedPage:
        """The responses that the successor must still score. Nothing tells why one is wanted."""
        return _wanted_page(self, cell_at(**path), successor=True)


def _wanted_page(route: Route, cell: Cell, *, successor: bool) -> WantedPage:
    wanted = wanted_responses(cell, successor=successor).only("digest")
    rows, following = route.page_with_texts(wanted, "digest", lambda row: body_of(row.pk))
    return WantedPage(results=[ToScore(digest=row.digest, **parts_in(body)) for row, body in rows], next=following)


class CertificatePage(BaseModel):
    results: list[dict[str, Any]]
    next: str | None


class Certificates(Route):
    @operation(*READERS, name="list_certificates", query=Paging, reply=CertificatePage)
    def get(self, request: HttpRequest, query: Paging, **path: str) -> CertificatePage:
        """The cell's certificates, newest first."""
        rows, following = self.page(Certificate.objects.filter(candidacy__cell=cell_at(**path)), "-id")
        return CertificatePage(results=[{"id": row.pk, **row.document} for row in rows], next=following)
