"""Drawing what a new judge must score: companions for the bridge, a reserve, the probes and the last frame."""

from collections.abc import Iterator
from typing import TypeVar

from django.db.models import QuerySet

from certification.evidence.calls import since_cut
from certification.evidence.companions import draw_companions, first_responses
from certification.evidence.inheritance import inheritable_frame
from certification.evidence.predecessors import Predecessors, bridge_is_open
from certification.evidence.replays import first_verdicts
from certification.evidence.soaking import measure_soak
from certification.evidence.wanted import SAMPLED, Wanted
from certification.models import BridgePick, Candidacy, Purpose, Route, WantedResponse
from certification.rules.gate import soak_shortfall
from certification.stats.bridge import COMPANIONS_A_ROW
from core.sql import one_of
from judges.models import Call, Use

MOST_SOAKS = 20  # A sample that is this many times the soak's size, and still falls short, will not grow into one.
Row = TypeVar("Row", WantedResponse, BridgePick)


def plan_wanted(candidacy: Candidacy) -> None:
    """Bring what is wanted up to date with the cell's traffic, until the soak is approved. The cell is locked."""
    if not (candidacy.staged_by or bridge_is_open(candidacy.cell)) or candidacy.terms.retired:
        return
    if not candidacy.frozen_at or candidacy.staged:
        _drop_erased(candidacy)
    if candidacy.frozen_at:
        return
    predecessors = Predecessors(candidacy)
    first_time = not candidacy.wanted.exists() and not _take_over_sample(candidacy, predecessors)
    if bridge_is_open(candidacy.cell):
        _take_in_rows(candidacy, predecessors)
    if first_time or _soak_needs_more(candidacy):
        draw_reserve(candidacy, predecessors)
    if first_time:
        _want_probes_and_last_frame(candidacy)


def _drop_erased(candidacy: Candidacy) -> None:
    """Stop wanting what nobody can score. A companion takes its judge's rows with it, to be drawn for again."""
    erased = candidacy.wanted.filter(response__body="").values_list("response_id", flat=True)
    if not erased or not (lost := set(erased) - first_verdicts(candidacy, set(erased)).keys()):
        return
    if not candidacy.frozen_at:
        companions = candidacy.wanted.filter(purpose=Purpose.COMPANION)
        gone = companions.filter(one_of("certification_wantedresponse.response_id", lost))
        judges = list(gone.values_list("call__identity", flat=True))
        candidacy.bridgepick_set.filter(drawn_for__identity__in=judges).delete()
        companions.filter(call__identity__in=judges).update(purpose=Purpose.RESERVE)
    candidacy.wanted.filter(one_of("response_id", lost)).delete()


def _take_over_sample(candidacy: Candidacy, predecessors: Predecessors) -> bool:
    """Give a judge that starts again the sample of its last review, so that it sheds neither labels nor losses."""
    cell = candidacy.cell
    since = max(filter(None, [cell.cut_at, predecessors.oldest]))
    reviewed = cell.candidacies.filter(identity=candidacy.identity_id, frame_drawn_at__gt=since).exclude(frozen_at=None)
    last = reviewed.order_by("frozen_at", "id").last()
    if last is None or not (last.route == Route.BRIDGE or last.approved_tally.get("replayed")):
        return False
    WantedResponse.objects.bulk_create(_copies(last.wanted.all(), candidacy))
    BridgePick.objects.bulk_create(_copies(last.bridgepick_set.filter(is_row=True), candidacy))
    candidacy.frame_drawn_at = last.frame_drawn_at
    candidacy.save(update_fields=["frame_drawn_at"])
    return True


def _copies(rows: QuerySet[Row], candidacy: Candidacy) -> Iterator[Row]:
    for row in rows.order_by("id"):
        row.pk, row.candidacy = None, candidacy
        yield row


def _take_in_rows(candidacy: Candidacy, predecessors: Predecessors) -> None:
    """Take in each earlier judge's rows, all or none, once it has companions for them."""
    taken = candidacy.bridgepick_set.values_list("response_id", "drawn_for__identity")
    rows_in, judges_in = {response for response, _ in taken}, {judge for _, judge in taken}
    left_off = {"rows": 0, "calls": 0}
    for judge, earlier in predecessors.rows().items():
        if judge.pk in judges_in:
            continue
        sampled = dict(candidacy.wanted.filter(purpose__in=SAMPLED).values_list("response_id", "purpose"))
        spoken_for = rows_in | sampled.keys()
        if not (rows := [row for row in earlier if row.pick.response_id not in spoken_for]):
            continue
        used = rows_in | {response for response, purpose in sampled.items() if purpose == Purpose.COMPANION}
        unspent = predecessors.unspent(judge)
        drawn = draw_companions(
            judge, rows, unspent.exclude(one_of("judges_call.response_id", used)) if used else unspent
        )
        lacking = COMPANIONS_A_ROW * len(rows) - len(drawn or ())
        if drawn and not lacking:
            BridgePick.objects.bulk_create(row.pick for row in rows)
            _want(candidacy, Purpose.COMPANION, drawn)
        else:
            left_off["rows"] += len(rows)
            # Only the judge that is running can gain traffic, and more of what is unlike would not help.
            left_off["calls"] += lacking if drawn is not None and judge.pk == candidacy.cell.current_identity_id else 0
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
    sampled.update(candidacy.bridgepick_set.values_list("response_id", flat=True))
    size = min(candidacy.terms.policy.max_labels, candidacy.method.frame_size)
    _want(candidacy, Purpose.RESERVE, first_responses(predecessors.unspent(), size, without=sampled))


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


def _want(candidacy: Candidacy, purpose: Purpose, calls: dict[int, int]) -> None:
    """Want these responses for this purpose, in place of any other, and in this order."""
    candidacy.wanted.filter(one_of("response_id", calls)).delete()
    WantedResponse.objects.bulk_create(
        WantedResponse(candidacy=candidacy, response_id=response, call_id=call, purpose=purpose)
        for response, call in calls.items()
    )
