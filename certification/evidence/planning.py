"""Drawing what a new judge must score: companions for the bridge, a reserve, the probes and the last frame."""

from django.db.models import QuerySet

from certification.evidence.calls import since_cut
from certification.evidence.inheritance import inheritable_frame
from certification.evidence.predecessors import Predecessors, bridge_is_open
from certification.evidence.soaking import measure_soak
from certification.evidence.wanted import SAMPLED, Wanted
from certification.models import BridgePick, Candidacy, Purpose, WantedResponse
from certification.rules.gate import soak_shortfall
from certification.stats.bridge import COMPANIONS_A_ROW
from core.sql import one_of
from judges.models import Call, Use

MOST_SOAKS = 20  # A sample that is this many times the soak's size, and still falls short, will not grow into one.


def plan_wanted(candidacy: Candidacy) -> None:
    """Bring what is wanted up to date with the cell's traffic, until the soak is approved. The cell is locked."""
    if candidacy.frozen_at or candidacy.terms.retired or not (candidacy.staged_by or bridge_is_open(candidacy.cell)):
        return
    predecessors, first_time = Predecessors(candidacy), not candidacy.wanted.exists()
    if bridge_is_open(candidacy.cell):
        _draw_companions(candidacy, predecessors)
    if first_time or _soak_needs_more(candidacy):
        draw_reserve(candidacy, predecessors)
    if first_time:
        _want_probes_and_last_frame(candidacy)


def _draw_companions(candidacy: Candidacy, predecessors: Predecessors) -> None:
    """Take in each earlier judge's rows, all or none, once it has companions for them."""
    taken = candidacy.bridgepick_set.values_list("response_id", "drawn_for__identity")
    rows_in, judges_in = {response for response, _ in taken}, {judge for _, judge in taken}
    left_off = {"rows": 0, "calls": 0}
    for judge, rows in predecessors.rows().items():
        if judge.pk in judges_in:
            continue
        companions = set(candidacy.wanted.filter(purpose=Purpose.COMPANION).values_list("response_id", flat=True))
        rows = [row for row in rows if row.response_id not in rows_in and row.response_id not in companions]
        needed = COMPANIONS_A_ROW * len(rows)
        drawn = _first_responses(predecessors.unspent(judge), needed, without=companions)
        if len(drawn) == needed:
            # A row that was drawn for the reserve earlier must not be counted twice.
            candidacy.wanted.filter(one_of("response_id", [row.response_id for row in rows])).update(
                purpose=Purpose.OLD_FRAME
            )
            BridgePick.objects.bulk_create(rows)
            _want(candidacy, Purpose.COMPANION, drawn)
        else:
            left_off["rows"] += len(rows)
            # Only the judge that is running can gain traffic.
            left_off["calls"] += (needed - len(drawn)) * (judge.pk == candidacy.cell.current_identity_id)
    candidacy.left_off_bridge = left_off if left_off["rows"] else None
    candidacy.save(update_fields=["left_off_bridge"])


def _soak_needs_more(candidacy: Candidacy) -> bool:
    wanted, policy = Wanted(candidacy), candidacy.terms.policy
    soak, size = (
        measure_soak(wanted.tally, candidacy.identity, policy, at_least=candidacy.required_n),
        len(wanted.of(*SAMPLED)),
    )
    if size < soak.required_n:
        return True
    # Otherwise more is asked only once all is scored, so that traffic cannot keep the end moving away.
    curable = not soak.saturated and soak.unscored_share <= policy.max_unscored and size < MOST_SOAKS * soak.required_n
    return wanted.complete and curable and soak_shortfall(soak, policy, candidacy.method) is not None


def draw_reserve(candidacy: Candidacy, predecessors: Predecessors) -> None:
    """Want another batch of responses, enough for a plain review to spend its whole budget."""
    sampled = set(candidacy.wanted.filter(purpose__in=SAMPLED).values_list("response_id", flat=True))
    size = min(candidacy.terms.policy.max_labels, candidacy.method.frame_size)
    _want(candidacy, Purpose.RESERVE, _first_responses(predecessors.unspent(), size, without=sampled))


def _want_probes_and_last_frame(candidacy: Candidacy) -> None:
    others: dict[int, tuple[int, Purpose]] = {}
    if any(dimension.requires_confirmation for dimension in candidacy.identity.dimensions):
        judges = list(candidacy.cell.identities.exclude(pk=candidacy.identity_id))
        probes = Call.objects.filter(since_cut(candidacy.cell), identity__in=judges, use=Use.PROBE)
        for response, call in probes.exclude(response__body="").order_by("id").values_list("response_id", "id"):
            others.setdefault(response, (call, Purpose.PROBE))
    if (framed := inheritable_frame(candidacy)) and not framed.framerow_set.filter(response__body="").exists():
        for response, call in framed.framerow_set.values_list("response_id", "call_id"):
            others.setdefault(response, (call, Purpose.OLD_FRAME))
    WantedResponse.objects.bulk_create(
        [
            WantedResponse(candidacy=candidacy, response_id=response, call_id=call, purpose=purpose)
            for response, (call, purpose) in others.items()
        ],
        ignore_conflicts=True,
    )


def _first_responses(calls: QuerySet[Call], how_many: int, *, without: set[int]) -> dict[int, int]:
    """Take the first responses of `calls`, each with its first call's id."""
    if without:
        calls = calls.exclude(one_of("judges_call.response_id", without))
    found: dict[int, int] = {}
    # Twice as many, since two judges may have been sent the same traffic.
    for response, call in calls.values_list("response_id", "id")[: 2 * how_many]:
        if len(found) < how_many:
            found.setdefault(response, call)
    return found


def _want(candidacy: Candidacy, purpose: Purpose, calls: dict[int, int]) -> None:
    WantedResponse.objects.bulk_create(
        [
            WantedResponse(candidacy=candidacy, response_id=response, call_id=call, purpose=purpose)
            for response, call in calls.items()
        ],
        update_conflicts=True,
        unique_fields=["candidacy", "response"],
        update_fields=["call", "purpose"],
    )
