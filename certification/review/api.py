"""Routes for what people say of responses: imported labels, reviews and disputes."""

from typing import Annotated, Literal
from uuid import UUID

from django.http import HttpRequest
from pydantic import BaseModel, Field, StrictBool

from certification.evidence.report import CellStatus
from certification.lifecycle.status import status_of
from certification.review import answers, attesting, critiques, disputes, queue, stakes
from certification.rules.truth import Answer
from core.accounts.roles import READERS, Role
from core.errors import Refusal
from core.http.api import Paging, Route, operation
from core.validation import CellName, Note, Slug, Strict
from judges.cells import cell_at, find_cell, find_surface


class ImportPage(BaseModel):
    results: list[attesting.ImportSummary]
    next: str | None


class LabelImports(Route):
    @operation(*READERS, name="list_label_imports", query=Paging, reply=ImportPage)
    def get(self, request: HttpRequest, query: Paging, **path: str) -> ImportPage:
        """The imports of labels on the cell's surface, newest first, with what is held and who attested them."""
        rows, following = self.page(attesting.imports_for(cell_at(**path)), "-id")
        return ImportPage(results=[attesting.summarise(row) for row in rows], next=following)


class Attested(Strict):
    imports: list[Annotated[int, Field(gt=0, lt=10**18)]] = Field(min_length=1, max_length=1000)
    note: Note = ""


class Attestation(Route):
    @operation(Role.APPROVER, Role.OPERATOR, name="attest_labels", body=Attested, reply=CellStatus)
    def post(self, request: HttpRequest, body: Attested, **path: str) -> CellStatus:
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
    def post(self, request: HttpRequest, body: WhereToReview) -> queue.Item | None:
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
    def post(self, request: HttpRequest, id: UUID, body: Labels) -> answers.Reveal:
        """Save your labels, and see what the judge said."""
        return answers.answer(id, self.user, body.labels, body.note or "", self.token_scope)

    @operation(Role.REVIEWER, name="hand_back_review", reply={204: None}, checks_token_scope=True)
    def delete(self, request: HttpRequest, id: UUID) -> None:
        """Hand the item back."""
        queue.hand_back(id, self.user, self.token_scope)


class Rating(Strict):
    right: StrictBool
    judge: int = Field(0, ge=0, lt=10**6)  # Its place among the reveal's `judges`.


class Critique(Route):
    @operation(Role.REVIEWER, name="rate_critique", body=Rating, reply={204: None}, checks_token_scope=True)
    def post(self, request: HttpRequest, id: UUID, body: Rating) -> None:
        """Say whether the critique that you were shown was right. It never certifies."""
        critiques.rate(id, self.user, self.token_scope, right=body.right, judge=body.judge)


class DisputePage(BaseModel):
    results: list[disputes.Case]
    next: str | None


class Disputes(Route):
    @operation(
        Role.APPROVER, Role.AUDITOR, name="list_disputes", query=Paging, reply=DisputePage, checks_token_scope=True
    )
    def get(self, request: HttpRequest, query: Paging) -> DisputePage:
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
    def post(self, request: HttpRequest, id: int, body: Settlement) -> Settled:
        """Settle a dispute. If that undoes a pass, the grant is revoked."""
        self.token_scope.require(disputes.find_dispute(id).response.surface.name)
        losses = disputes.settle(id, approver=self.user, label=body.label, note=body.note)
        return Settled(id=id, label=body.label, **dict(losses))
