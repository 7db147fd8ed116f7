"""The frame: the frozen, ordered random sample that a candidacy is reviewed on."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from certification import signals
from certification.evidence.bridge import bridge_is_cheaper, build_bridge
from certification.evidence.calls import DRAWN_COLUMNS, Drawn, counting_calls, groups_of
from certification.evidence.inheritance import scored_frame, seems_trained_on_labels
from certification.evidence.planning import SamplePlan
from certification.evidence.tally import Tally, live_tally
from certification.evidence.tuning import EarlierLabels
from certification.evidence.wanted import SAMPLED, Wanted
from certification.evidence.withdrawn import fair_part
from certification.models import Candidacy, FrameRow, Purpose, Route
from certification.rules.methods import NEWEST
from core import sql
from core.canonical import quick_json
from core.ledger.writing import SYSTEM, record
from core.sql import one_of
from judges.calls.withdrawing import withdrawal_under_way
from judges.models import Call, Use

COLUMNS = ("candidacy_id", "position", "response_id", "call_id", "flagged", "twice", "group", "earlier")


def drawable(candidacy: Candidacy) -> QuerySet[Call]:
    """Order the evidence at random, less the responses that the method leaves out for fear of tuning."""
    evidence = fair_part(candidacy.cell, counting_calls(candidacy, Use.EVIDENCE))
    if left_out := EarlierLabels(candidacy).left_out:
        evidence = evidence.exclude(one_of("response_id", left_out))
    return evidence.order_by("response__draw", "response__digest")


def approved_calls(candidacy: Candidacy) -> QuerySet[Call]:
    """Give, in random order, the drawable calls that the soak's approver was shown."""
    if not candidacy.approved_tally.get("replayed"):
        return drawable(candidacy).filter(id__lte=candidacy.approved_tally["last_call_id"])
    replays = [verdict.call_id for verdict in Wanted(candidacy).scored(*SAMPLED)]
    return Call.objects.filter(one_of("judges_call.id", replays)).order_by("response__draw", "response__digest")


class Choice(NamedTuple):
    route: Route
    inherited: tuple[Candidacy, list[Drawn]] | None = None  # For carry-over: whose frame, under the new verdicts.
    trained_on_labels: bool = False


def choose_route(wanted: Wanted) -> Choice:
    """Find the cheapest route that is open to a candidacy whose soak is not yet approved. Nothing is stored."""
    inherited = scored_frame(wanted.candidacy)
    if inherited and not seems_trained_on_labels(wanted.candidacy, inherited[0]):
        return Choice(Route.CARRY_OVER, inherited)
    return Choice(Route.BRIDGE if bridge_is_cheaper(wanted) else Route.FRAME, trained_on_labels=inherited is not None)


def freeze_frame(wanted: Wanted, inherited: tuple[Candidacy, list[Drawn]] | None, live_rows: list[Drawn]) -> None:
    """Fix the frame that goes with the candidacy's route. The caller saves the candidacy."""
    candidacy, previous = wanted.candidacy, None
    candidacy.frozen_at, candidacy.method_number = timezone.now(), NEWEST.number
    candidacy.frame_drawn_at = candidacy.frame_drawn_at or candidacy.frozen_at  # It has one if it took over a sample.
    if inherited:
        previous, rows = inherited
        candidacy.frame_drawn_at = previous.frame_drawn_at
    elif candidacy.route == Route.BRIDGE:
        build_bridge(wanted)
        rows = wanted.scored(Purpose.RESERVE)[: candidacy.method.frame_size]
    elif candidacy.approved_tally.get("replayed"):
        rows = wanted.scored(*SAMPLED)[: candidacy.method.frame_size]
    else:
        rows, candidacy.frame_drawn_at = live_rows, candidacy.frozen_at
    _append(candidacy, rows, start=0, inherited_from=previous.pk if previous else None)


def extend_frame(candidacy: Candidacy, size: int) -> bool:
    """Add responses that no frame of this cell has held. Returns whether there were any."""
    if withdrawal_under_way(candidacy.cell):
        return False
    rows = _more_replayed(candidacy) if candidacy.staged else _more_live(candidacy) or _more_replayed(candidacy)
    if not rows or _traffic_is_tilted(candidacy):
        return False
    _append(candidacy, rows, start=size, inherited_from=None)
    return True


def _traffic_is_tilted(candidacy: Candidacy) -> bool:
    """Say whether the counts now contradict what the soak's approver attested."""
    approved = Tally.model_validate(candidacy.approved_tally)
    tally = approved if approved.replayed else live_tally(candidacy)
    return any(tilted for _, tilted in signals.frame_growing.send(Candidacy, cell=candidacy.cell, tally=tally))


def _more_live(candidacy: Candidacy) -> list[Drawn]:
    calls, this_response = drawable(candidacy), Q(response=OuterRef("response_id"))
    calls = calls.exclude(Exists(FrameRow.objects.filter(this_response, candidacy__cell=candidacy.cell_id)))
    if candidacy.route == Route.BRIDGE:
        for used in (candidacy.bridgepick_set.all(), candidacy.wanted.filter(purpose=Purpose.COMPANION)):
            calls = calls.exclude(Exists(used.filter(this_response)))
    return first_rows(candidacy, calls)


def _more_replayed(candidacy: Candidacy) -> list[Drawn]:
    """Take wanted responses once all are scored. A successor has no traffic of its own, so it is asked for more."""
    wanted = Wanted(candidacy)
    if not wanted.complete:
        return []
    framed = set(candidacy.framerow_set.values_list("response_id", flat=True))
    purposes = [Purpose.RESERVE] if candidacy.route == Route.BRIDGE else SAMPLED
    rows = [row for row in wanted.scored(*purposes) if row.response_id not in framed]
    if not rows and candidacy.staged:
        plan = SamplePlan(candidacy)
        plan.draw_reserve()
        plan.store()
    return rows[: candidacy.method.frame_size]


def first_rows(candidacy: Candidacy, calls: QuerySet[Call]) -> list[Drawn]:
    return [Drawn(*row) for row in calls.values_list(*DRAWN_COLUMNS)[: candidacy.method.frame_size]]


def _append(candidacy: Candidacy, rows: list[Drawn], *, start: int, inherited_from: int | None) -> None:
    responses = [row.response_id for row in rows]
    groups, earlier = groups_of(candidacy.cell, responses), EarlierLabels(candidacy).verdicts_then(responses)
    framed = (
        (
            *(candidacy.pk, position, row.response_id, row.call_id),
            quick_json(candidacy.identity.flagged(row.scores)),
            row.draw % candidacy.method.second_review_one_in == 0,
            groups.get(row.response_id),
            quick_json(earlier[row.response_id]) if row.response_id in earlier else None,
        )
        for position, row in enumerate(rows, start)
    )
    sql.insert(FrameRow._meta.db_table, COLUMNS, framed, many=True)
    # No verdicts here: a reviewer who is also an auditor could read them.
    record(
        "frame.drawn",
        actor=SYSTEM,
        subject=candidacy.cell.name,
        candidacy=candidacy.pk,
        start=start,
        route=candidacy.route or Route.FRAME,
        inherited_from=inherited_from,
        responses=[row.digest for row in rows],
    )
