"""The routes of trials."""

from pydantic import BaseModel, Field
from rest_framework.request import Request

from certification.analysis.labelled import Labelled
from certification.analysis.trial_reports import Comparison, TrialReport
from certification.analysis.trials import Edit, Scored, add_scores, find_trial, open_trial, still_to_score
from certification.models import Trial
from certification.review.blindness import hidden_response_ids
from certification.review.queue import Shown
from core import limits
from core.accounts.roles import READERS, Role
from core.http.api import Paging, Route, operation
from core.validation import Strict
from judges.cells import cell_at


class TrialRoute(Route):
    def labelled(self, trial: Trial) -> Labelled:
        return Labelled(trial.against, hidden_response_ids(self.user, trial.against.cell.surface_id))


class Trials(TrialRoute):
    @operation(Role.OPERATOR, name="open_trial", body=Edit, reply=TrialReport)
    def post(self, request: Request, body: Edit, **path: str) -> TrialReport:
        """Open a trial of an edited judge, or find the one that it has. A trial is practice, and never certifies."""
        trial = open_trial(cell_at(**path), body, actor=self.user.name)
        return Comparison(trial, self.labelled(trial)).report()


class OneTrial(TrialRoute):
    @operation(*READERS, name="read_trial", reply=TrialReport)
    def get(self, request: Request, id: int, **path: str) -> TrialReport:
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
    def get(self, request: Request, id: int, query: Paging, **path: str) -> ToTryPage:
        """The labelled responses that the trial has still to score."""
        trial = find_trial(cell_at(**path), id)
        rows, following = self.page(still_to_score(trial, self.labelled(trial)), "id")
        return ToTryPage(results=[ToTry(digest=row.digest, **row.parts) for row in rows], next=following)


class TrialVerdicts(Strict):
    scores: list[Scored] = Field(max_length=limits.BATCH_CALLS)


class Kept(BaseModel):
    kept: int


class TrialScores(TrialRoute):
    @operation(Role.OPERATOR, name="score_trial", body=TrialVerdicts, reply=Kept)
    def post(self, request: Request, id: int, body: TrialVerdicts, **path: str) -> Kept:
        """Add verdicts to the trial. One on a response that it does not want, or has scored, is not kept."""
        trial = find_trial(cell_at(**path), id)
        return Kept(kept=add_scores(trial, body.scores, self.labelled(trial)))
