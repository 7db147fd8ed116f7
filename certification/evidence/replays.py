"""A judge's verdicts on responses that it was asked to score again."""

from collections.abc import Collection

from certification.evidence.calls import Drawn, first_calls
from certification.models import Candidacy
from core.sql import one_of
from judges.models import Call, Use

RESCORED = (Use.REPLAY, Use.PROBE)


def first_verdicts(candidacy: Candidacy, responses: Collection[int], *, errors_stand: bool = True) -> dict[int, Drawn]:
    """Find the first verdict on each response, live or replayed. A replay that errored is none.

    Responses left with only errors stand as unscored while they are within `max_unscored`. Past that they are
    missing, so that an outage is scored again and not held against the judge.
    """
    blank = Call.objects.filter(one_of("response_id", responses), use__in=RESCORED, scores={})
    errors = {call.pk for call in blank if call.errored}
    verdicts = first_calls(candidacy, responses, Use.EVIDENCE, *RESCORED, without=errors)
    errored = first_calls(candidacy, set(responses) - verdicts.keys(), *RESCORED) if errors and errors_stand else {}
    return verdicts | errored if len(errored) <= candidacy.terms.policy.max_unscored * len(responses) else verdicts
