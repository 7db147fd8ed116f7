"""The responses that a new judge was asked to score, and what it has made of them so far."""

from functools import cached_property
from typing import NamedTuple

from certification.evidence.calls import Drawn
from certification.evidence.replays import first_verdicts
from certification.evidence.tally import Tally, tallied, tally_of
from certification.models import Candidacy, Purpose
from core.sql import one_of
from judges.models import Call

SAMPLED = (Purpose.COMPANION, Purpose.RESERVE)  # Drawn at random from live traffic.


class Request(NamedTuple):
    response_id: int
    call_id: int  # The earlier judge's.
    purpose: str


class Wanted:
    def __init__(self, candidacy: Candidacy, requests: list[Request] | None = None) -> None:
        """`requests` are the stored ones, unless others are given."""
        if requests is None:
            requests = [Request(*row) for row in candidacy.wanted.order_by("id").values_list(*Request._fields)]
        self.candidacy, self.requests = candidacy, requests

    @cached_property
    def verdicts(self) -> dict[int, Drawn]:
        return first_verdicts(self.candidacy, [one.response_id for one in self.requests]) if self.requests else {}

    @property
    def unscored(self) -> int:
        return len(self.requests) - len(self.verdicts)

    @property
    def complete(self) -> bool:
        """Whether all are scored. Nothing is drawn from a part of them, since whoever scores could choose the part."""
        return bool(self.requests) and not self.unscored

    def still_to_score(self) -> set[int]:
        """List the responses with no verdict, and with them those whose few errors would pass for unscored."""
        responses = {one.response_id for one in self.requests}
        return responses - first_verdicts(self.candidacy, responses, errors_stand=False).keys()

    def of(self, *purposes: Purpose) -> list[Request]:
        return [one for one in self.requests if one.purpose in purposes]

    def scored(self, *purposes: Purpose) -> list[Drawn]:
        """Give the new judge's verdicts on these in the order drawn, the reserve first. Later draws move none up."""
        requests = sorted(self.of(*purposes), key=lambda one: one.purpose != Purpose.RESERVE)
        return [self.verdicts[one.response_id] for one in requests if one.response_id in self.verdicts]

    @cached_property
    def tally(self) -> Tally:
        """The new judge's soak: its own scores, with the groups, days and tags of the live calls."""
        live = Call.objects.filter(one_of("judges_call.id", [one.call_id for one in self.of(*SAMPLED)]))
        scored = (
            call._replace(scores=self.verdicts[call.response_id].scores)
            for call in tallied(live)
            if call.response_id in self.verdicts
        )
        return tally_of(self.candidacy.identity, scored).model_copy(update={"replayed": True})
