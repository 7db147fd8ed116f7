"""Routes for studying a judge: its frame, previews, reviewed responses and trials."""

from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from pydantic import BaseModel, Field

from certification.analysis.datasets import JSON_LINES, reviewed_lines
from certification.analysis.labelled import Labelled
from certification.analysis.preview import Preview, preview
from certification.analysis.trial_reports import Comparison, TrialReport
from certification.analysis.trials import Edit, Scored, add_scores, find_trial, open_trial, still_to_score
from certification.evidence.inheritance import last_framed
from certification.models import FrameRow, Trial
from certification.review.blindness import hidden_response_ids
from certification.review.queue import Shown
from core import limits
from core.accounts.roles import READERS, Role
from core.http.api import Paging, Route, operation
from core.validation import Name, Sha256, Strict
from judges.cells import cell_at
from judges.models import body_of, of_response, parts_in


class Framed(Shown):
    position: int
    digest: str


class FramePage(BaseModel):
    results: list[Framed]
    next: str | None


class Frame(Route):
    @operation(Role.OPERATOR, Role.AUDITOR, name="read_frame", query=Paging, reply=FramePage)
    def get(self, request: HttpRequest, query: Paging, **path: str) -> FramePage:
        """The last frame's responses, to score again. Neither verdicts nor labels are shown."""
        frame = FrameRow.objects.filter(candidacy=last_framed(cell_at(**path))).annotate(digest=of_response("digest"))
        rows, following = self.page_with_texts(frame, "position", lambda row: body_of(row.response_id))
        results = [Framed(position=row.position, digest=row.digest, **parts_in(body)) for row, body in rows]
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
    def post(self, request: HttpRequest, body: Rescoring, **path: str) -> Preview:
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
    def get(self, request: HttpRequest, **path: str) -> StreamingHttpResponse:
        """Reviewed responses with their labels, scores and critiques, as JSON Lines."""
        return StreamingHttpResponse(reviewed_lines(cell_at(**path), self.user), content_type=JSON_LINES)


class TrialRoute(Route):
    def labelled(self, trial: Trial) -> Labelled:
        return Labelled(trial.against, hidden_response_ids(self.user, trial.against.cell.surface_id))


class Trials(TrialRoute):
    @operation(Role.OPERATOR, name="open_trial", body=Edit, reply=TrialReport)
    def post(self, request: HttpRequest, body: Edit, **path: str) -> TrialReport:
        """Open a trial of an edited judge, or find the one that it has. A trial is practice, and never certifies."""
        trial = open_trial(cell_at(**path), body, actor=self.user.name)
        return Comparison(trial, self.labelled(trial)).report()


class OneTrial(TrialRoute):
    @operation(*READERS, name="read_trial", reply=TrialReport)
    def get(self, request: HttpRequest, id: int, **path: str) -> TrialReport:
        """What the trial has fixed and broken so far."""
        trial = find_trial(cell_at(**path), id)
        return Comparison(trial, self.labelled(trial)).report()


class ToTry(Shown):
    digest: str


class ToTryPage(BaseModel):
    results: list[ToTry]
    next: str | None


class TrialWanted(TrialRoute):
    @operation(Role.OPERATOR, name="list_wanted_by_trial", query=Paging, reply=ToTryPage)
    def get(self, request: HttpRequest, id: int, query: Paging, **path: str) -> ToTryPage:
        """The labelled responses that the trial has still to score."""
        trial = find_trial(cell_at(**path), id)
        wanted = still_to_score(trial, self.labelled(trial)).only("digest")
        rows, following = self.page_with_texts(wanted, "id", lambda row: body_of(row.pk))
        return ToTryPage(results=[ToTry(digest=row.digest, **parts_in(body)) for row, body in rows], next=following)


class TrialVerdicts(Strict):
    scores: list[Scored] = Field(max_length=limits.BATCH_CALLS)


class Kept(BaseModel):
    kept: int


class TrialScores(TrialRoute):
    @operation(Role.OPERATOR, name="score_trial", body=TrialVerdicts, reply=Kept)
    def post(self, request: HttpRequest, id: int, body: TrialVerdicts, **path: str) -> Kept:
        """Add verdicts to the trial. One on a response that it does not want, or has scored, is not kept."""
        trial = find_trial(cell_at(**path), id)
        return Kept(kept=add_scores(trial, body.scores, self.labelled(trial)))
