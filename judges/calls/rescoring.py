"""Scoring a probe or a replay again. An error is no verdict, so it gives way to one, even under the same id."""

from typing import Any, NamedTuple

from core.sql import one_of
from judges.calls import storage
from judges.calls.receipts import Batch
from judges.calls.schema import RESCORABLE, Arrival
from judges.models import Call, Cell


class Attempt(NamedTuple):
    """The call that holds an id: a stored one, or one earlier in the batch."""

    subject: tuple[str, str, Any]  # The mode, the response's digest and the probe, none of which may change.
    content_digest: str
    errored: bool
    stored_id: int = 0
    batch_index: int = 0


def make_way_for_verdicts(cell: Cell, arrivals: dict[int, Arrival], batch: Batch) -> dict[int, Arrival]:
    """Free the ids of errored calls that now have a verdict, and return the arrivals that are still to be recorded.

    An error under an id that is taken adds nothing, so it is a duplicate. Two verdicts are left to conflict.
    """
    rescorable = {index: arrival for index, arrival in arrivals.items() if arrival.call.mode in RESCORABLE}
    if not rescorable:
        return arrivals
    holders = _stored_attempts(cell, {arrival.call.id for arrival in rescorable.values()})
    for index, arrival in rescorable.items():
        subject = arrival.call.mode, arrival.response_digest, arrival.metadata.get("probe")
        attempt = Attempt(subject, arrival.content_digest, bool(arrival.call.error), batch_index=index)
        holder = holders.setdefault(arrival.key, attempt)
        if holder.subject != subject or (holder.content_digest == attempt.content_digest and holder.stored_id):
            continue
        if attempt.errored and holder is not attempt:
            batch.duplicates[index] = holder.stored_id
        elif holder.errored and not attempt.errored:
            holders[arrival.key] = attempt
            if holder.stored_id:
                _set_aside(holder.stored_id, arrival.call.id)
            else:
                batch.duplicates[holder.batch_index] = 0
    return {index: arrival for index, arrival in arrivals.items() if index not in batch.duplicates}


def _stored_attempts(cell: Cell, given_ids: set[str]) -> dict[tuple[str, str, str], Attempt]:
    ids = [stored.id for stored in storage.stored_calls(cell, given_ids).values()]
    calls = Call.objects.filter(one_of("judges_call.id", ids)).select_related("response").defer("response__body")
    return {
        (call.given_id, call.model, call.fingerprint): Attempt(
            (call.mode, call.response.digest, call.metadata.get("probe")), call.content_digest, call.errored, call.pk
        )
        for call in calls
    }


def _set_aside(call_id: int, given_id: str) -> None:
    """Keep an errored call under another id. A frame may have been drawn on it."""
    Call.objects.filter(pk=call_id).update(given_id=f"{given_id[:150]} (error {call_id})")
