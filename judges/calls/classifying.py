"""What a new call counts as. It is settled once, on arrival."""

from collections.abc import Collection
from datetime import datetime

from judges.calls import storage
from judges.calls.matching import mismatch
from judges.calls.responses import Stored
from judges.calls.schema import Arrival, ReportedCall
from judges.calls.storage import NewCall
from judges.models import Cell, Use
from judges.scales import as_text


class Classifier:
    """For one locked cell's arrivals, in their order.

    It makes all its queries at the start, so that calls can be classified while earlier ones stream into the database.
    """

    def __init__(self, cell: Cell, arrivals: Collection[Arrival], responses: Stored, now: datetime) -> None:
        self.cell, self.identity, self.responses, self.now = cell, cell.identity, responses, now
        self.judged = storage.judged_before(cell, responses.seen_before)
        self.before_cut = storage.seen_before_cut(cell, responses.seen_before)
        self.causes = {claim: mismatch(cell, *claim) for claim in {arrival.claim for arrival in arrivals}}

    def classify(self, arrival: Arrival) -> NewCall:
        call, response = arrival.call, self.responses.ids[arrival.response_digest]
        cause = self.causes[arrival.claim]
        use = Use.MISMATCH if cause else self._use(call, response)
        scores = {} if cause or call.error else self.identity.read(call.scores)
        unread = {name: as_text(raw) for name, raw in call.scores.items() if name not in scores}
        return NewCall(
            cell_id=self.cell.id,
            identity_id=None if cause else self.identity.id,
            response_id=response,
            use=str(use),
            mismatch=cause,
            given_id=call.id,
            model=call.model,
            fingerprint=call.fingerprint or "",
            content_digest=arrival.content_digest,
            mode=call.mode,
            group=call.group or "",
            retry_of=call.retry_of or "",
            at=min(call.at or self.now, self.now),  # A fast clock must not add days to a soak.
            scores=scores,
            metadata=arrival.metadata,
            judge_text=arrival.judge_text | {"unread": unread} if unread else arrival.judge_text,
        )

    def _use(self, call: ReportedCall, response: int) -> Use:
        if call.retry_of and call.mode == "live":
            return Use.RETRY
        if response in self.before_cut:
            return Use.BEFORE_CUT
        if call.mode in ("probe", "replay"):
            return Use(call.mode)
        if response in self.judged:
            return Use.REPEAT
        if call.mode == "test":
            return Use.TEST
        self.judged.add(response)
        return Use.EVIDENCE
