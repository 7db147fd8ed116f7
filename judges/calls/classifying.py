"""What a new call counts as. It is settled once, on arrival."""

from collections.abc import Collection
from datetime import datetime, timedelta
from itertools import groupby

from judges.calls import storage
from judges.calls.matching import STAGED, mismatch
from judges.calls.responses import Stored
from judges.calls.schema import Arrival, ReportedCall
from judges.calls.storage import NewCall
from judges.cells import CLOCK_SKEW
from judges.models import Cell, Use
from judges.scales import as_text

LATE = timedelta(hours=1)  # A call that arrives later than this is a backfill.
# Scattered errors stay evidence, since they may be the judge's hard cases. This many in a row are an outage.
OUTAGE_ERRORS = 20


class Classifier:
    """For one locked cell's arrivals, in their order.

    It makes all its queries at the start, so that calls can be classified while earlier ones stream into the database.
    """

    def __init__(
        self, cell: Cell, arrivals: Collection[Arrival], responses: Stored, now: datetime, *, from_file: bool
    ) -> None:
        self.cell, self.identity, self.responses, self.now = cell, cell.identity, responses, now
        self.judged = storage.judged_before(cell, responses.seen_before)
        self.before_cut = storage.seen_before_cut(cell, responses.seen_before)
        self.causes = {claim: mismatch(cell, *claim) for claim in {arrival.claim for arrival in arrivals}}
        self.from_file, self.dated_from = from_file, cell.cut_at and cell.cut_at - CLOCK_SKEW
        self.in_outage = self._in_outage(arrivals) if any(arrival.call.error for arrival in arrivals) else set()

    def classify(self, arrival: Arrival) -> NewCall:
        call, response = arrival.call, self.responses.ids[arrival.response_digest]
        cause, identity = self.causes[arrival.claim], self.identity
        if cause == STAGED and call.fingerprint and call.mode in ("replay", "probe") and self.cell.staged_identity:
            cause, identity = "", self.cell.staged_identity
        use = Use.MISMATCH if cause else self._use(arrival, response)
        scores = {} if cause or call.error else identity.read(call.scores)
        unread = {name: as_text(raw) for name, raw in call.scores.items() if name not in scores}
        return NewCall(
            cell_id=self.cell.id,
            identity_id=None if cause else identity.id,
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
            backfill=self._is_backfill(call),
            scores=scores,
            metadata=arrival.metadata,
            judge_text=arrival.judge_text | {"unread": unread} if unread else arrival.judge_text,
        )

    def _is_backfill(self, call: ReportedCall) -> bool:
        return self.from_file or (call.at is not None and call.latest_time(self.now) < self.now - LATE)

    def _in_outage(self, arrivals: Collection[Arrival]) -> set[tuple[str, str, str]]:
        """Find the keys of the timely arrivals that lie in a long run of errors, which may have begun before them."""
        own = (arrival for arrival in arrivals if not self.causes[arrival.claim] and arrival.call.mode == "live")
        timely = (arrival for arrival in own if not self._is_backfill(arrival.call) and not _is_picked(arrival.call))
        found: set[tuple[str, str, str]] = set()
        for place, (errored, run) in enumerate(groupby(timely, lambda arrival: bool(arrival.call.error))):
            keys = {arrival.key for arrival in run}
            stored = storage.errors_in_a_row(self.cell, OUTAGE_ERRORS) if errored and place == 0 else 0
            if errored and stored + len(keys) >= OUTAGE_ERRORS:
                found |= keys
        return found

    def _use(self, arrival: Arrival, response: int) -> Use:
        call = arrival.call
        if call.at and self.dated_from and call.at < self.dated_from:
            return Use.BEFORE_CUT
        if call.retry_of and call.mode == "live":
            return Use.RETRY
        if response in self.before_cut:
            return Use.BEFORE_CUT
        if _is_picked(call):
            return Use.REPEAT if response in self.judged else Use.PICKED
        if self.in_outage and arrival.key in self.in_outage:
            return Use.OUTAGE
        if call.mode in ("probe", "replay"):
            return Use(call.mode)
        if response in self.judged:
            return Use.REPEAT
        if call.mode == "test":
            return Use.TEST
        self.judged.add(response)
        return Use.EVIDENCE


def _is_picked(call: ReportedCall) -> bool:
    """Say whether a call is marked as picked, and is no live retry. Those are all monitored, whatever they follow."""
    return bool(call.picked) and not (call.retry_of and call.mode == "live")
