"""The labelled responses that a viewer may study, and what a judge said of each."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet

from certification.labels.index import LabelIndex, labelled_responses
from certification.models import TrialScore
from certification.rules.truth import failed_by_people
from core.sql import one_of
from judges.models import Call, Identity, Use
from judges.traces import trace_url


class Said(NamedTuple):
    """One judge's verdict on one response."""

    scores: dict[str, Any]
    flagged: list[str]
    critique: str | None


class Mistake(StrEnum):
    MISSED = "missed"
    FALSELY_REJECTED = "falsely_rejected"

    @classmethod
    def possible_on(cls, *, failed: bool) -> "Mistake":
        """Name the one mistake that a judge can make on a response that people failed, or passed."""
        return cls.MISSED if failed else cls.FALSELY_REJECTED


class Labelled:
    """The surface's responses that are labelled on all of a judge's questions, less the `hidden`.

    A partly labelled one is left out, since a critique speaks of every question. The hidden are left out before
    anything is counted, so that no figure gives their verdicts away.
    """

    def __init__(self, identity: Identity, hidden: Collection[int]) -> None:
        self.identity = identity
        self.index = LabelIndex(identity.dimensions, labelled_responses(identity.cell.surface_id, identity.dimensions))
        whole = {response for response in self.index.by_response if not self.index.missing(response)}
        self.responses = whole.difference(hidden)
        self.hidden = len(whole) - len(self.responses)

    @cached_property
    def failed(self) -> dict[int, dict[str, bool]]:
        """Whether people failed each response, on each dimension that is not in dispute."""
        return {
            response: {
                name: fails
                for name, label in self.index.resolved(response).items()
                if (fails := failed_by_people(label)) is not None
            }
            for response in self.responses
        }

    @cached_property
    def verdicts(self) -> dict[int, Said]:
        """The judge's first verdict on each response: as evidence, else in any other call, else in a trial of it."""
        identity, found = self.identity, dict[int, Said]()
        # Sifted here, so that the planner cannot prefer to read all of the identity's calls.
        calls = [call for call in self._calls() if call.identity_id == identity.pk]
        for call in sorted(calls, key=lambda call: (call.use != Use.EVIDENCE, call.pk)):
            if call.use == Use.EVIDENCE or not call.errored:
                said = Said(call.scores, identity.flagged(call.scores), call.judge_text.get("critique"))
                found.setdefault(call.response_id, said)
        same_judge = {"trial__fingerprint": identity.fingerprint, "trial__order_digest": identity.order_digest}
        for row in TrialScore.objects.filter(trial__cell=identity.cell_id, **same_judge).order_by("id"):
            if row.response_id in self.responses:
                found.setdefault(row.response_id, Said(row.scores, identity.flagged(row.scores), row.critique))
        return found

    @cached_property
    def tags(self) -> dict[int, dict[str, str]]:
        """The tags that each response came with, from any of the cell's calls. A replay does not repeat them."""
        found: dict[int, dict[str, str]] = defaultdict(dict)
        for response, cell, metadata in self._calls().order_by("-id").values_list("response_id", "cell_id", "metadata"):
            if cell == self.identity.cell_id:
                found[response] |= metadata.get("tags", {})
        return found

    @cached_property
    def traces(self) -> dict[int, str]:
        """The address of each response's trace, from the first of the cell's calls that names one."""
        cell = self.identity.cell
        calls = self._calls().order_by("-id").values_list("response_id", "cell_id", "metadata")
        return {
            response: url
            for response, cell_id, metadata in (calls if cell.surface.trace_url else ())
            if cell_id == cell.pk and (url := trace_url(cell.surface, metadata))
        }

    def mistakes(self) -> Iterator[tuple[int, str, Mistake]]:
        """Yield each response and dimension that the judge got wrong. As at the gate, an unscored one is passed."""
        for response, said in self.verdicts.items():
            for name, failed in self.failed[response].items():
                if failed != (name in said.flagged):
                    yield response, name, Mistake.possible_on(failed=failed)

    def _calls(self) -> QuerySet[Call]:
        return Call.objects.filter(one_of("response_id", self.responses))
