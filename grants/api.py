from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from django.utils.http import parse_etags
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt

from certification.lifecycle.status import status_of, successor_status
from core.accounts.roles import READERS, STOPPERS, Role
from core.canonical import sha256
from core.http.api import Route, operation
from core.http.bodies import json_body, raw_body
from core.models import User
from core.validation import Note, Strict
from grants import revocation
from grants.contracts import ContractResult, apply, stage
from grants.decisions import Decision, DraftDecision, decide, decide_draft
from grants.issuing import confirm
from grants.monitoring.moving import MonitoringStatus, monitored_grant, monitoring_status, move_grant
from grants.status import GrantStatus, grant_status
from judges.api import AnyCalls, CallBatch
from judges.calls.schema import ReportedCall
from judges.cells import cell_at, cell_name
from judges.contracts.reading import read_contract
from judges.contracts.schema import Contract
from judges.models import Cell


class ApplyOptions(Strict):
    dry_run: bool = False
    stage: bool = False


class Contracts(Route):
    @operation(Role.OPERATOR, name="apply_contract", query=ApplyOptions, documented_body=Contract, reply=ContractResult)
    def post(self, request: HttpRequest, query: ApplyOptions) -> ContractResult:
        """Apply a contract, sent as JSON or YAML. With `stage`, open successors and change no cell."""
        act = stage if query.stage else apply
        return act(read_contract(raw_body(request)), actor=self.user.name, dry_run=query.dry_run)


class Signature(Strict):
    approved: StrictBool
    evidence_digest: str | None
    note: Note = Field(min_length=1)
    outliers: dict[str, Note] | None = None


class Confirmed(BaseModel):
    """The certificate, or only these two fields after a decline."""

    model_config = ConfigDict(extra="allow")
    cell: str
    state: str


class Confirmation(Route):
    @operation(Role.APPROVER, name="confirm", body=Signature, reply=Confirmed)
    def post(self, request: HttpRequest, body: Signature, **path: str) -> Confirmed:
        """Sign the evidence that you read, or decline. 409 unless the gate passes on exactly that evidence."""
        return _confirmed(cell_at(**path), self.user, body, successor=False)


class SuccessorConfirmation(Route):
    @operation(Role.APPROVER, name="confirm_successor", body=Signature, reply=Confirmed)
    def post(self, request: HttpRequest, body: Signature, **path: str) -> Confirmed:
        """Sign the successor's evidence, or decline. Its grant is issued when its contract is applied."""
        return _confirmed(cell_at(**path), self.user, body, successor=True)


def _confirmed(cell: Cell, approver: User, signature: Signature, *, successor: bool) -> Confirmed:
    certificate = confirm(cell, approver=approver, successor=successor, **signature.model_dump())
    document = {"id": certificate.pk, **certificate.document} if certificate else {"cell": cell.name}
    return Confirmed(**document, state=(successor_status if successor else status_of)(cell).state)


class Reason(Strict):
    note: Note = ""


class Revocation(Route):
    @operation(*STOPPERS, name="revoke", body=Reason, reply=GrantStatus)
    def post(self, request: HttpRequest, body: Reason, **path: str) -> GrantStatus:
        """Revoke the cell's certificate and grant. Only responses first seen afterwards will count."""
        cell = cell_at(**path)
        revocation.revoke(cell, actor=self.user.name, note=body.note)
        return grant_status(cell.name)


class Restart(Route):
    @operation(*STOPPERS, name="restart", body=Reason, reply=GrantStatus)
    def post(self, request: HttpRequest, body: Reason, **path: str) -> GrantStatus:
        """Start the cell again from any state. Only responses first seen afterwards will count."""
        cell = cell_at(**path)
        revocation.restart(cell, actor=self.user.name, note=body.note)
        return grant_status(cell.name)


class NewMethod(Strict):
    method: StrictInt
    note: Note = ""


class MonitoringOfCell(Route):
    @operation(*READERS, name="read_monitoring", reply=MonitoringStatus)
    def get(self, request: HttpRequest, **path: str) -> MonitoringStatus:
        """The grant's present pace of spot checks, and what moving it to a newer method would change."""
        return monitoring_status(monitored_grant(cell_at(**path)))

    @operation(Role.APPROVER, name="move_monitoring", body=NewMethod, reply=MonitoringStatus)
    def post(self, request: HttpRequest, body: NewMethod, **path: str) -> MonitoringStatus:
        """Monitor the grant by a newer method from now on. Asking again changes nothing."""
        cell = cell_at(**path)
        move_grant(cell, method=body.method, approver=self.user, note=body.note)
        return monitoring_status(monitored_grant(cell))


class Running(Strict):
    model: str | None = None
    fingerprint: str | None = None
    order_digest: str | None = None


class GrantOfCell(Route):
    @operation(Role.PRODUCER, *READERS, name="read_grant", query=Running, reply=GrantStatus, also=[304])
    def get(self, request: HttpRequest, query: Running, **path: str) -> HttpResponse:
        """Whether the judge that you are running may be reflected against."""
        body = grant_status(cell_name(**path), **vars(query)).model_dump_json()
        headers = {"ETag": f'"{sha256(body)[:32]}"', "Cache-Control": "private, no-cache"}
        # A proxy that compresses the reply weakens its tag, and RFC 9110 has this header match either way.
        if {"*", headers["ETag"], f"W/{headers['ETag']}"} & set(parse_etags(request.headers.get("If-None-Match", ""))):
            return HttpResponseNotModified(headers=headers)
        return HttpResponse(body, content_type="application/json", headers=headers)


class Reflections(Route):
    @operation(Role.PRODUCER, name="decide", documented_body=ReportedCall, reply=Decision, checks_token_scope=True)
    def post(self, request: HttpRequest) -> Decision:
        """Record one call, and learn whether its response may be retried against the critique."""
        return decide(json_body(request), self.token_scope, actor=self.user.name)


class DraftReflections(Route):
    @operation(
        Role.PRODUCER,
        name="decide_draft",
        body=AnyCalls,
        documented_body=CallBatch,
        reply=DraftDecision,
        checks_token_scope=True,
    )
    def post(self, request: HttpRequest, body: AnyCalls) -> DraftDecision:
        """Record one draft's calls, one for each cell, and learn whether it may be retried, against which critiques."""
        return decide_draft(body.calls, self.token_scope, actor=self.user.name)
