"""Running counts of first drafts and what became of them, so that new calls cost the same however many came before."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from django.db import transaction

from certification.stats.outcomes import Stratum
from core.canonical import quick_json
from core.sql import insert, one_of
from grants.models import CellOutcomes, OutcomeCount, Reflection
from grants.outcomes.calls import SurfaceCalls, is_first_draft
from grants.outcomes.drafts import Counts, JudgedDraft, Outcome, added, first_draft_counts, outcome_of
from judges.models import Call, Cell, Surface, newest_call_id

CHUNK = 1000


class Day(NamedTuple):
    """The key of an OutcomeCount."""

    identity_id: int
    week: date
    arrived: date
    fair: bool


class Counted(NamedTuple):
    more: bool  # Whether more calls may be waiting.
    changed: set[int]  # The cells whose counts moved. A retry in one may replace a draft in all.


def day_of(call: JudgedDraft) -> Day:
    assert call.identity_id is not None
    dated = call.at.date()
    return Day(call.identity_id, dated - timedelta(days=dated.weekday()), call.arrived, call.fair)


@transaction.atomic
def count_new_calls(cell: Cell) -> Counted:
    """Count the cell's next chunk of calls. Whichever order a draft's calls arrive in, the counts end up the same."""
    _lock(cell)
    progress, _ = CellOutcomes.objects.only("counted_through").get_or_create(cell=cell)
    if not (ids := _next_ids(cell, progress.counted_through)):
        return Counted(False, set())
    CellOutcomes.objects.filter(cell=cell).update(counted_through=ids[-1])
    surface = SurfaceCalls(cell.surface_id)
    calls = surface.read(Call.objects.filter(one_of("id", ids)))
    firsts = [call for call in calls if is_first_draft(call)]

    changes: dict[Day, list[Counts]] = defaultdict(list)
    for call in firsts:
        changes[day_of(call)].append(first_draft_counts(call))
    touched = _reflected_on(firsts, surface) + surface.first_drafts_behind(call for call in calls if call.retry_of)
    changed = {cell.pk}
    for call, change in _save_reflections(_outcomes(touched, surface)):
        changes[day_of(call)].append(change)
        changed.add(call.cell_id)
    for day, counts in changes.items():
        row, _ = OutcomeCount.objects.get_or_create(**day._asdict())
        row.counts = added(row.counts, *counts)
        row.save(update_fields=["counts"])
    return Counted(len(ids) == CHUNK, changed)


@transaction.atomic
def forget_counts(cell: Cell) -> None:
    """Drop a cell's counts and figures, so that its calls are counted afresh."""
    _lock(cell)
    OutcomeCount.objects.filter(identity__cell=cell).delete()
    Reflection.objects.filter(cell=cell).delete()
    CellOutcomes.objects.filter(cell=cell).delete()


def _lock(cell: Cell) -> None:
    """Take turns with the surface's other cells, whose counts this one may change. Ingest never waits for this."""
    Surface.objects.select_for_update(no_key=True).only("id").get(pk=cell.surface_id)


def _next_ids(cell: Cell, after: int) -> list[int]:
    """Find the next calls of any of the cell's judges, whose ids follow commit order."""
    ends = {judge: end for judge, end in cell.identities.values_list("id", newest_call_id()) if end and end > after}
    # A later read may see calls that an earlier one could not, so all stop at a call that was there before the first.
    waiting = Call.objects.filter(id__gt=after, id__lte=max(ends.values(), default=0)).order_by("id")
    ids = (pk for judge in ends for pk in waiting.filter(identity=judge).values_list("id", flat=True)[:CHUNK])
    return sorted(ids)[:CHUNK]


def _reflected_on(firsts: Collection[JudgedDraft], surface: SurfaceCalls) -> list[JudgedDraft]:
    """Pick the new first drafts that were flagged under a grant, or that a retry or another cell got to first."""
    retried = surface.retried({call.given_id for call in firsts})
    elsewhere = Reflection.objects.filter(one_of("response_id", {call.response_id for call in firsts}))
    responses = set(elsewhere.values_list("response_id", flat=True).distinct())
    return [
        call
        for call in firsts
        if (call.granted and call.verdict == Stratum.FLAGGED)
        or call.given_id in retried
        or call.response_id in responses
    ]


def _outcomes(firsts: Collection[JudgedDraft], surface: SurfaceCalls) -> dict[int, tuple[JudgedDraft, Outcome]]:
    """Work out what became of these first drafts, for every cell whose count has reached them."""
    reached = dict(CellOutcomes.objects.filter(cell__in=surface.cells).values_list("cell", "counted_through"))
    return {
        call.id: (call, outcome)
        for drafts in surface.families(firsts)
        for call in drafts[0].values()
        if call.id <= reached.get(call.cell_id, 0) and (outcome := outcome_of(call, drafts))
    }


def _save_reflections(outcomes: Mapping[int, tuple[JudgedDraft, Outcome]]) -> Iterator[tuple[JudgedDraft, Counts]]:
    """Store the outcomes, and give the change that each makes to its first draft's counts."""
    stored = Reflection.objects.filter(one_of("first_call_id", outcomes))
    before = {row[0]: Outcome(*row[1:]) for row in stored.values_list("first_call", *Outcome._fields)}
    moved = [(call, outcome) for call, outcome in outcomes.values() if before.get(call.id) != outcome]
    if outdated := [call.id for call, _ in moved if call.id in before]:
        Reflection.objects.filter(one_of("first_call_id", outdated)).delete()
    rows = (
        (call.id, call.cell_id, call.response_id, quick_json(counts), delivered_call_id, unresolved)
        for call, (counts, delivered_call_id, unresolved) in moved
    )
    insert(Reflection._meta.db_table, ("first_call_id", "cell_id", "response_id", *Outcome._fields), rows, many=True)
    for call, outcome in moved:
        yield call, added(outcome.counts, less=before[call.id].counts) if call.id in before else outcome.counts
