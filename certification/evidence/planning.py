"""Drawing what a new judge must score: companions for the bridge, a reserve, the probes and the last frame."""

from collections.abc import Sequence
from itertools import takewhile

from certification.evidence.calls import since_cut
from certification.evidence.companions import draw_companions, first_responses
from certification.evidence.inheritance import inheritable_frame
from certification.evidence.predecessors import Predecessors, bridge_is_open
from certification.evidence.replays import first_verdicts
from certification.evidence.soaking import measure_soak
from certification.evidence.wanted import SAMPLED, Request, Wanted
from certification.models import BridgePick, Candidacy, Purpose, Route, WantedResponse
from certification.rules.gate import soak_shortfall
from certification.stats.bridge import COMPANIONS_A_ROW
from core import sql
from core.sql import one_of
from judges.models import Call, Use

MOST_SOAKS = 20  # A sample that is this many times the soak's size, and still falls short, will not grow into one.


def is_planned_for(candidacy: Candidacy) -> bool:
    """Say whether the candidacy is that of a new judge, whose sample may yet change."""
    if candidacy.terms.retired or (candidacy.frozen_at and not candidacy.staged):
        return False
    return bool(candidacy.staged_by) or bridge_is_open(candidacy.cell)


class SamplePlan:
    """A new judge's wanted responses and bridge rows, changed in memory and then stored.

    Drawing shuffles all of the cell's traffic, so it is done with nothing locked. A dry run never stores it.
    """

    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy, self.predecessors = candidacy, Predecessors(candidacy)
        self._stored_requests = Wanted(candidacy).requests if candidacy.pk else []
        self._stored_rows = list(candidacy.bridgepick_set.order_by("id")) if candidacy.pk else []
        self.requests = {one.response_id: one for one in self._stored_requests}  # In the order drawn.
        self.rows = list(self._stored_rows)

    @property
    def wanted(self) -> Wanted:
        return Wanted(self.candidacy, list(self.requests.values()))

    def bring_up_to_date(self) -> None:
        """Follow the cell's traffic, until the soak is approved."""
        candidacy = self.candidacy
        if not is_planned_for(candidacy):
            return
        self._drop_erased()
        if candidacy.frozen_at:
            return
        first_time = not self.requests and not self._take_over_sample()
        if bridge_is_open(candidacy.cell):
            self._take_in_rows()
        if first_time or self._soak_needs_more():
            self.draw_reserve()
        if first_time:
            self._want_probes_and_last_frame()

    def store(self) -> None:
        """Store what changed. The cell is locked. Ids keep the order drawn, so all after the first change are new."""
        candidacy, requests = self.candidacy, list(self.requests.values())
        kept = _shared_start(self._stored_requests, requests)
        if gone := [one.response_id for one in self._stored_requests[kept:]]:
            candidacy.wanted.filter(one_of("response_id", gone)).delete()
        if new := [(candidacy.pk, *one) for one in requests[kept:]]:
            sql.insert(WantedResponse._meta.db_table, ("candidacy_id", *Request._fields), new, many=True)
        if lost := {row.pk for row in self._stored_rows} - {row.pk for row in self.rows}:
            BridgePick.objects.filter(one_of("id", lost)).delete()
        BridgePick.objects.bulk_create(row for row in self.rows if row.pk is None)
        candidacy.save(update_fields=["frame_drawn_at", "left_off_bridge"])

    def draw_reserve(self) -> None:
        """Want another batch of responses, enough for a plain review to spend its whole budget."""
        sampled = self._wanted_for(*SAMPLED) | {row.response_id for row in self.rows}
        size = min(self.candidacy.terms.policy.max_labels, self.candidacy.method.frame_size)
        self._want(Purpose.RESERVE, first_responses(self.predecessors.unspent(), size, without=sampled))

    def _drop_erased(self) -> None:
        """Stop wanting what nobody can score. A companion takes its judge's rows with it, to be drawn for again."""
        if not self.requests:
            return
        erased = set(self.candidacy.wanted.filter(response__body="").values_list("response_id", flat=True))
        if not erased or not (lost := erased - first_verdicts(self.candidacy, erased).keys()):
            return
        if not self.candidacy.frozen_at:
            companions = self.candidacy.wanted.filter(purpose=Purpose.COMPANION)
            judge_of = dict(companions.values_list("response_id", "call__identity"))
            judges = {judge_of[response] for response in lost & judge_of.keys()}
            self.rows = [row for row, judge in self._rows_with_judges() if judge not in judges]
            for response in (response for response, judge in judge_of.items() if judge in judges):
                self.requests[response] = self.requests[response]._replace(purpose=Purpose.RESERVE.value)
        self.requests = {response: one for response, one in self.requests.items() if response not in lost}

    def _take_over_sample(self) -> bool:
        """Give a judge that starts again the sample of its last review, so that it sheds neither labels nor losses."""
        candidacy = self.candidacy
        since = max(filter(None, [candidacy.cell.cut_at, self.predecessors.oldest]))
        reviewed = candidacy.cell.candidacies.filter(identity=candidacy.identity_id, frame_drawn_at__gt=since)
        last = reviewed.exclude(frozen_at=None).order_by("frozen_at", "id").last()
        if last is None or not (last.route == Route.BRIDGE or last.approved_tally.get("replayed")):
            return False
        self.requests = {one.response_id: one for one in Wanted(last).requests}
        for row in last.bridgepick_set.filter(is_row=True).order_by("id"):
            row.pk, row.candidacy = None, candidacy
            self.rows.append(row)
        candidacy.frame_drawn_at = last.frame_drawn_at
        return True

    def _take_in_rows(self) -> None:
        """Take in each earlier judge's rows, all or none, once it has companions for them."""
        rows_in = {row.response_id for row in self.rows}
        judges_in = {judge for _, judge in self._rows_with_judges()}
        left_off, running = {"rows": 0, "calls": 0}, self.candidacy.cell.current_identity_id
        for judge, earlier in self.predecessors.rows().items():
            if judge.pk in judges_in:
                continue
            spoken_for = rows_in | self._wanted_for(*SAMPLED)
            if not (rows := [row for row in earlier if row.pick.response_id not in spoken_for]):
                continue
            unspent = self.predecessors.unspent(judge)
            if used := rows_in | self._wanted_for(Purpose.COMPANION):
                unspent = unspent.exclude(one_of("judges_call.response_id", used))
            drawn = draw_companions(judge, rows, unspent)
            lacking = COMPANIONS_A_ROW * len(rows) - len(drawn or ())
            if drawn and not lacking:
                self.rows += [row.pick for row in rows]
                self._want(Purpose.COMPANION, drawn)
            else:
                left_off["rows"] += len(rows)
                # Only the judge that is running can gain traffic, and more of what is unlike would not help.
                left_off["calls"] += lacking if drawn is not None and judge.pk == running else 0
        self.candidacy.left_off_bridge = left_off if left_off["rows"] else None

    def _soak_needs_more(self) -> bool:
        candidacy, wanted, policy = self.candidacy, self.wanted, self.candidacy.terms.policy
        soak = measure_soak(wanted.tally, candidacy.identity, policy, at_least=candidacy.required_n)
        if (size := len(wanted.of(*SAMPLED))) < soak.required_n:
            return True
        # Otherwise more is asked only once all is scored, so that traffic cannot keep the end moving away.
        curable = not soak.saturated and soak.unscored_share <= policy.max_unscored
        may_grow = curable and size < MOST_SOAKS * soak.required_n
        return wanted.complete and may_grow and soak_shortfall(soak, policy, candidacy.method) is not None

    def _want_probes_and_last_frame(self) -> None:
        candidacy = self.candidacy
        if any(dimension.requires_confirmation for dimension in candidacy.identity.dimensions):
            judges = list(candidacy.cell.identities.exclude(pk=candidacy.identity_id))
            probes = Call.objects.filter(since_cut(candidacy.cell), identity__in=judges, use=Use.PROBE)
            for response, call in probes.exclude(response__body="").order_by("id").values_list("response_id", "id"):
                self.requests.setdefault(response, Request(response, call, Purpose.PROBE.value))
        if (framed := inheritable_frame(candidacy)) and not framed.framerow_set.filter(response__body="").exists():
            for response, call in framed.framerow_set.values_list("response_id", "call_id"):
                self.requests.setdefault(response, Request(response, call, Purpose.OLD_FRAME.value))

    def _want(self, purpose: Purpose, calls: dict[int, int]) -> None:
        """Want these responses for this purpose, in place of any other, and in this order."""
        for response, call in calls.items():
            self.requests.pop(response, None)
            self.requests[response] = Request(response, call, purpose.value)

    def _wanted_for(self, *purposes: Purpose) -> set[int]:
        return {one.response_id for one in self.requests.values() if one.purpose in purposes}

    def _rows_with_judges(self) -> list[tuple[BridgePick, int]]:
        judges = dict(self.candidacy.cell.candidacies.values_list("id", "identity_id"))
        return [(row, judges[row.drawn_for_id]) for row in self.rows]


def _shared_start(before: Sequence[Request], after: Sequence[Request]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False))))
