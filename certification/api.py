from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from pydantic import BaseModel, Field, StrictBool
from rest_framework.request import Request

from certification.analysis.datasets import JSON_LINES, reviewed_lines
from certification.analysis.preview import Preview, preview
from certification.evidence.inheritance import last_framed
from certification.evidence.report import CellStatus
from certification.lifecycle import successors
from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.status import status_of, statuses, successor_status, wanted_responses
from certification.models import Certificate, FrameRow
from certification.review import answers, attesting, critiques, disputes, queue, stakes
from certification.rules.truth import Answer
from core.accounts.roles import READERS, STOPPERS, Role
from core.errors import Refusal
from core.http.api import Paging, Route, operation
from core.validation import CellName, Name, Note, Sha256, Slug, Strict
from judges.cells import cell_at, cells, find_cell, find_surface
from judges.models import Cell


class CellPage(BaseModel):
    results: list[CellStatus]
    next: str | None


class Cells(Route):
    @operation(*READERS, name="list_cells", query=Paging, reply=CellPage, checks_token_scope=True)
    def get(self, request: Request, query: Paging) -> CellPage:
        """Every cell's status."""
        rows, following = self.page(cells().filter(self.token_scope.within("surface")), "id")
        return CellPage(results=statuses(rows), next=following)


class OneCell(Route):
    @operation(*READERS, name="read_cell", reply=CellStatus)
    def get(self, request: Request, **path: str) -> CellStatus:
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
    def post(self, request: Request, body: SoakAnswer, **path: str) -> CellStatus:
        """Approve the soak, attesting that reporting does not depend on the verdict, or ask for a larger N."""
        cell = cell_at(**path)
        answer_soak(cell, approver=self.user, **body.model_dump())
        return status_of(cell)


class Successor(Route):
    @operation(*READERS, name="read_successor", reply=CellStatus)
    def get(self, request: Request, **path: str) -> CellStatus:
        """Where the cell's staged successor stands, and who must do what next."""
        return successor_status(cell_at(**path))

    @operation(*STOPPERS, name="withdraw_successor", reply={204: None})
    def delete(self, request: Request, **path: str) -> None:
        """Withdraw the successor. The present judge is left as it is."""
        successors.withdraw(cell_at(**path), actor=self.user.name)


class SuccessorSoakApproval(Route):
    @operation(Role.APPROVER, name="answer_successor_soak", body=SoakAnswer, reply=CellStatus)
    def post(self, request: Request, body: SoakAnswer, **path: str) -> CellStatus:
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
    def get(self, request: Request, query: Paging, **path: str) -> WantedPage:
        """The responses that a judge which was applied without staging must score to use the bridge."""
        return _wanted_page(self, cell_at(**path), successor=False)


class WantedOfSuccessor(Route):
    @operation(Role.OPERATOR, Role.AUDITOR, name="list_successor_wanted", query=Paging, reply=WantedPage)
    def get(self, request: Request, query: Paging, **path: str) -> WantedPage:
        """The responses that the successor must still score. Nothing tells why one is wanted."""
        return _wanted_page(self, cell_at(**path), successor=True)


def _wanted_page(route: Route, cell: Cell, *, successor: bool) -> WantedPage:
    responses, following = route.page(wanted_responses(cell, successor=successor), "digest")
    return WantedPage(results=[ToScore(digest=one.digest, **one.parts) for one in responses], next=following)


class CertificatePage(BaseModel):
    results: list[dict[str, Any]]
    next: str | None


class Certificates(Route):
    @operation(*READERS, name="list_certificates", query=Paging, reply=CertificatePage)
    def get(self, request: Request, query: Paging, **path: str) -> CertificatePage:
        """The cell's certificates, newest first."""
        rows, following = self.page(Certificate.objects.filter(candidacy__cell=cell_at(**path)), "-id")
        return CertificatePage(results=[{"id": row.pk, **row.document} for row in rows], next=following)


class Framed(queue.Shown):
    position: int
    digest: str


class FramePage(BaseModel):
    results: list[Framed]
    next: str | None


class Frame(Route):
    @operation(Role.OPERATOR, Role.AUDITOR, name="read_frame", query=Paging, reply=FramePage)
    def get(self, request: Request, query: Paging, **path: str) -> FramePage:
        """The last frame's responses, to score again. Neither verdicts nor labels are shown."""
        frame = FrameRow.objects.filter(candidacy=last_framed(cell_at(**path))).select_related("response")
        rows, following = self.page(frame, "position")
        results = [Framed(position=row.position, digest=row.response.digest, **row.response.parts) for row in rows]
        return FramePage(results=results, next=following)


class Rescored(Strict):
    digest: Sha256
    scores: dict[str, Any]


class Rescoring(Strict):
    model: Name
    scores: list[Rescored]
    setup_digest: Sha256 | None = None
    prompt_sha256: Sha256 | None = None


class FramePreview(Route):
    @operation(Role.OPERATOR, name="preview_model", body=Rescoring, reply=Preview)
    def post(self, request: Request, body: Rescoring, **path: str) -> Preview:
        """See how another model's scores on the last frame would fare. It counts as a try on the certificate."""
        scores = {row.digest: row.scores for row in body.scores}
        return preview(
            cell_at(**path),
            model=body.model,
            scores=scores,
            actor=self.user.name,
            viewer=self.user,
            setups=[body.setup_digest] if body.setup_digest else [],
            prompts=[body.prompt_sha256] if body.prompt_sha256 else [],
        )


class Reviewed(Route):
    @operation(Role.OPERATOR, Role.AUDITOR, name="export_reviewed", reply={(200, JSON_LINES): OpenApiTypes.STR})
    def get(self, request: Request, **path: str) -> StreamingHttpResponse:
        """Reviewed responses with their labels, scores and critiques, as JSON Lines."""
        return StreamingHttpResponse(reviewed_lines(cell_at(**path), self.user), content_type=JSON_LINES)


class ImportPage(BaseModel):
    results: list[attesting.ImportSummary]
    next: str | None


class LabelImports(Route):
    @operation(*READERS, name="list_label_imports", query=Paging, reply=ImportPage)
    def get(self, request: Request, query: Paging, **path: str) -> ImportPage:
        """The imports of labels on the cell's surface, newest first, with what is held and who attested them."""
        rows, following = self.page(attesting.imports_for(cell_at(**path)), "-id")
        return ImportPage(results=[attesting.summarise(row) for row in rows], next=following)


class Attested(Strict):
    imports: list[Annotated[int, Field(gt=0, lt=10**18)]] = Field(min_length=1, max_length=1000)
    note: Note = ""


class Attestation(Route):
    @operation(Role.APPROVER, Role.OPERATOR, name="attest_labels", body=Attested, reply=CellStatus)
    def post(self, request: Request, body: Attested, **path: str) -> CellStatus:
        """Attest that people made these imports' labels, so that those which were held count."""
        cell = cell_at(**path)
        attesting.attest(cell, body.imports, actor=self.user.name, note=body.note)
        return status_of(cell)


class WhereToReview(Strict):
    cell: CellName | None = None
    surface: Slug | None = None


class NextReview(Route):
    @operation(
        Role.REVIEWER, name="next_review", body=WhereToReview, reply=queue.Item, also=[204], checks_token_scope=True
    )
    def post(self, request: Request, body: WhereToReview) -> queue.Item | None:
        """Lease the next item, or get 204 if there is none for you. For a surface, it asks every cell's questions."""
        if body.cell and body.surface:
            raise Refusal("cell_and_surface", "Name a cell or a surface, but not both.")
        if place := body.cell or body.surface:
            self.token_scope.require(place)
        if body.surface:
            lease = queue.next_reading(self.user, find_surface(body.surface))
        else:
            lease = queue.next_item(self.user, find_cell(body.cell) if body.cell else None, self.token_scope)
        return queue.item_for(lease) if lease else None


class Labels(Strict):
    labels: dict[str, Answer]
    note: Note | None = None


class Review(Route):
    @operation(Role.REVIEWER, name="answer_review", body=Labels, reply=answers.SharedReveal, checks_token_scope=True)
    def post(self, request: Request, id: UUID, body: Labels) -> answers.Reveal:
        """Save your labels, and see what the judge said."""
        self.token_scope.require(queue.find_lease(id, self.user).candidacy.cell.name)
        return answers.answer(id, self.user, body.labels, body.note or "")

    @operation(Role.REVIEWER, name="hand_back_review", reply={204: None}, checks_token_scope=True)
    def delete(self, request: Request, id: UUID) -> None:
        """Hand the item back."""
        self.token_scope.require(queue.find_lease(id, self.user).candidacy.cell.name)
        queue.hand_back(id, self.user)


class Rating(Strict):
    right: StrictBool
    judge: int = Field(0, ge=0, lt=10**6)  # Its place among the reveal's `judges`.


class Critique(Route):
    @operation(Role.REVIEWER, name="rate_critique", body=Rating, reply={204: None}, checks_token_scope=True)
    def post(self, request: Request, id: UUID, body: Rating) -> None:
        """Say whether the critique that you were shown was right. It never certifies."""
        self.token_scope.require(queue.find_lease(id, self.user).candidacy.cell.name)
        critiques.rate(id, self.user, right=body.right, judge=body.judge)


class DisputePage(BaseModel):
    results: list[disputes.Case]
    next: str | None


class Disputes(Route):
    @operation(
        Role.APPROVER, Role.AUDITOR, name="list_disputes", query=Paging, reply=DisputePage, checks_token_scope=True
    )
    def get(self, request: Request, query: Paging) -> DisputePage:
        """The open disputes, without the judge's verdict."""
        rows, following = self.page(disputes.open_disputes().filter(self.token_scope.within("response__surface")), "id")
        return DisputePage(results=disputes.cases(rows, self.user), next=following)


class Settlement(Strict):
    label: Literal["pass", "fail", "invented", "judge_error"]
    note: Note = ""


class Settled(stakes.Losses):
    id: int
    label: str


class OneDispute(Route):
    @operation(Role.APPROVER, name="settle_dispute", body=Settlement, reply=Settled, checks_token_scope=True)
    def post(self, request: Request, id: int, body: Settlement) -> Settled:
        """Settle a dispute. If that undoes a pass, the grant is revoked."""
        self.token_scope.require(disputes.find_dispute(id).response.surface.name)
        losses = disputes.settle(id, approver=self.user, label=body.label, note=body.note)
        return Settled(id=id, label=body.label, **dict(losses))
