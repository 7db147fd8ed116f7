"""Deciding what becomes of waiting scores: a call, a counted loss, or more waiting. The telemetry lock must be held."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Q

from core import limits
from core.errors import Refusal
from core.prose import listing, shorten
from core.sql import one_of
from judges.calls.ingest import ingest
from judges.calls.schema import Arrival, prepare
from judges.cells import lock_cells, unknown_cell
from judges.models import Call, of_response
from judges.scales import as_text
from telemetry.counting import Fate, note_waiting, write_off
from telemetry.models import Score, Text, waiting_scores
from telemetry.outcomes import Outcome
from telemetry.pairing import Directory, Pairing, Texts, make_call, pair
from telemetry.strangers import announce_strangers, lost_live_scores


@dataclass
class Settled:
    fates: list[Fate] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # From ingest.


class Draft(NamedTuple):
    """The scores of one call, as the call that they would make now."""

    scored: list[Pairing]
    call: dict[str, Any]
    arrival: Arrival


def gather(scores: Sequence[Score], texts: Sequence[Text], directory: Directory) -> list[Pairing]:
    """Pair these scores, and all others that wait for the same responses, with their texts. `texts` may be unsaved."""
    unsaved = [text for text in texts if text.pk is None]
    near = [*texts, *_texts_under({key for part in (*scores, *texts) for key in part.keys})]
    # Not a score's span if it names a response too: one long-lived span may be the parent of thousands.
    keys = {key for text in near for key in text.keys} | {score.response_key or score.span_key for score in scores}
    others = waiting_scores().filter(_under(keys - {""}, "span_key", "response_key"))
    waiting = {score.pk: score for score in (*others, *scores)}.values()
    found = _texts_under({key for score in waiting for key in score.keys})
    held = Texts([*_texts_under({key for text in (*found, *unsaved) for key in text.keys}), *unsaved])
    return [pair(score, held, directory) for score in sorted(waiting, key=lambda one: (one.body["at"] or "", one.pk))]


def settle(pairings: Sequence[Pairing], *, overdue: Collection[int] = ()) -> Settled:
    """Record the calls that are complete, and count the scores that are lost. The `overdue` may wait no longer."""
    settled, by_call = Settled(), defaultdict(list)
    for one in pairings:
        is_last_chance = one.score.pk in overdue or not one.score.keys
        if fate := _loss(one, is_last_chance):
            settled.fates.append(fate)
        elif one.dimension and one.has_text:
            by_call[one.call_key].append(one)
    drafts = list(_drafts(by_call.values(), settled))
    ready = [
        draft
        for draft in _unrecorded(drafts, settled)
        if any(one.score.pk in overdue for one in draft.scored) or _is_complete(draft.scored)
    ]
    lost = lost_live_scores(settled.fates)
    # All at once and in order, since ingest may be called more than once.
    locked = lock_cells("name", {one.cell_name for one in (*lost, *(d.scored[0] for d in ready))})
    _record(ready, settled)
    announce_strangers(lost, {cell.name: cell for cell in locked})
    write_off(settled.fates)
    decided = {fate.pairing.score.pk for fate in settled.fates}
    note_waiting(one for one in pairings if one.score.pk not in decided)
    return settled


def _loss(one: Pairing, is_last_chance: bool) -> Fate | None:
    """Say why a score can never be part of a call, if that is already certain."""
    if "cell" in one.fields and not one.cell:
        return Fate(one, Outcome.WRONG_CELL, unknown_cell(as_text(one.fields["cell"])).detail)
    if one.cell and not one.score.token_scope.covers(one.cell.name):
        return Fate(one, Outcome.WRONG_CELL, f"The token is limited to {listing(one.score.surfaces)}.")
    if not one.score.body["by_judge"]:
        return Fate(one, Outcome.NOT_THE_JUDGE)
    # Otherwise a span that is still to come may name another cell.
    is_placed = is_last_chance or (one.has_span and one.has_text) or "cell" in one.score.body["fields"]
    if is_placed and not one.cell:
        return Fate(one, Outcome.NO_CELL, f"It came from the service {one.score.body['service']!r}.")
    if is_placed and not one.dimension:
        return Fate(one, Outcome.NO_DIMENSION, f"It was named {shorten(one.score.body['name'])!r}.")
    if not one.score.keys:
        return Fate(one, Outcome.NO_SUBJECT)
    if is_last_chance and not one.has_text:
        trace = f"It was in the trace {one.score.trace_id}." if one.score.trace_id else ""
        return Fate(one, Outcome.NO_TEXT if one.texts else Outcome.NO_SPAN, trace)
    return None


def _drafts(groups: Collection[list[Pairing]], settled: Settled) -> Iterator[Draft]:
    """Draft each group's call from its first score on each dimension, and give up on those that no call could hold."""
    for group in groups:
        firsts: dict[str | None, Pairing] = {}
        for one in group:
            if (first := firsts.setdefault(one.dimension, one)) is not one:
                settled.fates.append(Fate(one, Outcome.DUPLICATE if one.value == first.value else Outcome.CONFLICT))
        scored = list(firsts.values())
        call = make_call(scored)
        try:
            yield Draft(scored, call, prepare(call))
        except Refusal as refusal:
            fate = (Outcome.REFUSED, refusal.detail) if "model" in call else (Outcome.NO_MODEL, "")
            settled.fates += [Fate(one, *fate) for one in scored]


def _unrecorded(drafts: Sequence[Draft], settled: Settled) -> Iterator[Draft]:
    """Yield the drafts of new calls. The scores of the others are held against the call that is stored."""
    calls = Call.objects.filter(one_of("given_id", {draft.arrival.call.id for draft in drafts}))
    stored = {
        (call.cell_id, call.given_id, call.model, call.fingerprint): call
        for call in calls.annotate(response_digest=of_response("digest"))
        if "errored" not in call.metadata  # Such a call gives way to a verdict.
    }
    for draft in drafts:
        call = draft.scored[0].cell and stored.get((draft.scored[0].cell.pk, *draft.arrival.key))
        if not call:
            yield draft
        elif call.response_digest == draft.arrival.response_digest:
            settled.fates += [Fate(one, _against(call, one)) for one in draft.scored]
        else:
            detail = f"The call {call.given_id!r} was already reported with another response."
            settled.fates += [Fate(one, Outcome.REFUSED, detail) for one in draft.scored]


def _against(call: Call, one: Pairing) -> Outcome:
    name, unread = one.dimension or "", call.judge_text.get("unread", {})
    if name in call.scores:
        return Outcome.DUPLICATE if call.scores[name] == one.scales[name].read(one.value) else Outcome.CONFLICT
    if name in unread:
        return Outcome.DUPLICATE if unread[name] == as_text(one.value) else Outcome.CONFLICT
    return Outcome.LATE


def _is_complete(scored: Sequence[Pairing]) -> bool:
    return len(scored) == len(scored[0].scales) and any(one.has_span for one in scored)


def _record(drafts: Sequence[Draft], settled: Settled) -> None:
    by_sender = defaultdict(list)
    for draft in drafts:
        by_sender[draft.scored[0].score.sender].append(draft)
    for sender, theirs in by_sender.items():
        for start in range(0, len(theirs), limits.BATCH_CALLS):
            some = theirs[start : start + limits.BATCH_CALLS]
            batch = ingest([draft.call for draft in some], actor=sender)
            settled.warnings += [f"{notice.cell}: {notice.detail}" for notice in batch.warnings()]
            for index, draft in enumerate(some):
                refusal = batch.refusals.get(index)
                kept = Outcome.RECORDED if index in batch.new else Outcome.DUPLICATE
                fate = (Outcome.REFUSED, refusal.detail) if refusal else (kept, "")
                settled.fates += [Fate(one, *fate) for one in draft.scored]


def _texts_under(keys: set[str]) -> list[Text]:
    return list(Text.objects.filter(_under(keys, "span_key", "response_key", "root_key")).order_by("id"))


def _under(keys: set[str], *columns: str) -> Q:
    return Q(*(one_of(column, keys) for column in columns), _connector=Q.OR)
