"""What a cell's readers and approvers are told of the scores that did not become its calls."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from certification.evidence.tally import Tally
from core.errors import Conflict
from core.prose import count
from core.sql import one_of
from judges.contracts.routing import evaluation_names
from judges.models import Cell
from telemetry.expiry import SCORE_WAIT
from telemetry.models import ScoreCount, waiting_scores
from telemetry.outcomes import EXPLANATIONS, MISSING, Outcome, Verdict
from telemetry.tilt import Tilt

RECENT = timedelta(days=7)
WORTH_A_WARNING = 0.01  # The share of a week's scores.
REMEDY = "Look for sampling that goes by the verdict, such as tail sampling that favours failures."


@dataclass
class Cause:
    title: str
    advice: str
    last_at: datetime
    example: str = ""
    verdicts: Counter[str] = field(default_factory=Counter)

    @property
    def scores(self) -> int:
        return self.verdicts.total()


@dataclass
class Losses:
    """A cell's telemetry since its judge last changed or it was last cut."""

    recorded: int
    lacking_text: int
    lacking_rest: int  # Of their call: another dimension, or the span.
    causes: list[Cause]
    strays: list[Cause]  # With no cell, but with the name of one of this cell's dimensions.
    tilts: list[Tilt]  # Of the dimensions that lost any score, or that have one without its text.
    lopsided: list[str]

    minutes_waited = SCORE_WAIT // timedelta(minutes=1)
    advice = EXPLANATIONS[Outcome.NO_SPAN].advice

    @property
    def lost(self) -> int:
        return sum(cause.scores for cause in self.causes)

    def __bool__(self) -> bool:
        return any([self.recorded, self.lacking_text, self.lacking_rest, self.causes, self.strays])


def losses_of(cell: Cell, tally: Tally) -> Losses:
    """Report on the cell's telemetry. `tally` is of the soak that the losses are to be weighed against."""
    counts = _since_cut().filter(cell=cell)
    # A soak of replays is drawn from the traffic of earlier judges.
    rows = list(counts if tally.replayed else counts.filter(identity=cell.current_identity_id))
    waiting = waiting_scores().filter(cell=cell, **{"received_at__gte": cell.cut_at} if cell.cut_at else {})
    lacking = dict(waiting.values_list("has_text").annotate(Count("id")))
    adrift = waiting.filter(has_text=False, is_evidence=True, counted=False).values_list("name", "verdict")
    tilts = _tilts(rows, adrift.annotate(Count("id")))
    for tilt in () if tally.replayed else tilts:  # The soak may also hold calls that came another way.
        if soaked := tally.dimensions.get(tilt.name):
            tilt.flags_kept = max(tilt.flags_kept, soaked.clusters.flagged)
            tilt.passes_kept = max(tilt.passes_kept, soaked.clusters.scored - soaked.clusters.flagged)
    strays = ScoreCount.objects.filter(
        cell=None, name__in=[*evaluation_names(cell)], since__gte=timezone.now() - RECENT
    )
    return Losses(
        recorded=sum(row.scores for row in rows if row.outcome == Outcome.RECORDED),
        lacking_text=lacking.get(False, 0),
        lacking_rest=lacking.get(True, 0),
        causes=_causes(row for row in rows if row.outcome != Outcome.RECORDED),
        strays=_causes(strays.exclude(outcome=Outcome.NOT_THE_JUDGE)),
        tilts=tilts,
        lopsided=[tilt.describe(cell.terms.policy) for tilt in tilts if tilt.is_lopsided],
    )


def on_soak_approving(*, cell: Cell, tally: Tally, **_: object) -> None:
    """Refuse an attestation that the counts contradict."""
    if lopsided := losses_of(cell, tally).lopsided:
        way_out = "Once that is mended, restart the cell, or wait until fresh traffic outweighs the loss."
        detail = f"This soak was not reported without regard to the verdict. {lopsided[0]} {REMEDY} {way_out}"
        raise Conflict("lopsided_losses", detail)


def on_status_read(*, cells: Sequence[Cell], **_: object) -> dict[str, list[str]]:
    """Warn of the last week's losses. A long, clean past must not hide them from a cell that is being monitored."""
    recent = _since_cut().filter(one_of("telemetry_scorecount.cell_id", [cell.pk for cell in cells]))
    by_cell = defaultdict(list)
    for row in recent.filter(identity=F("cell__current_identity"), since__gte=timezone.now() - RECENT):
        by_cell[row.cell_id].append(row)
    return {cell.name: _warnings(cell, by_cell[cell.pk]) for cell in cells}


def _warnings(cell: Cell, rows: Sequence[ScoreCount]) -> list[str]:
    if lopsided := [tilt for tilt in _tilts(rows) if tilt.is_lopsided]:
        return [f"{tilt.describe(cell.terms.policy)} That is over the last week. {REMEDY}" for tilt in lopsided]
    lost = [row for row in rows if row.outcome in MISSING]
    missing, recorded = sum(row.scores for row in lost), sum(r.scores for r in rows if r.outcome == Outcome.RECORDED)
    if missing <= WORTH_A_WARNING * (missing + recorded):
        return []
    return [
        f"In the last week, {missing:,} of {count(missing + recorded, 'score')} sent as telemetry did not become "
        f"calls. {_causes(lost)[0].title}, most often."
    ]


def _since_cut() -> QuerySet[ScoreCount]:
    return ScoreCount.objects.filter(Q(cell__cut_at=None) | Q(since__gte=F("cell__cut_at")))


def _tilts(rows: Iterable[ScoreCount], adrift: Iterable[tuple[str, str, int]] = ()) -> list[Tilt]:
    """Count each dimension's flags and passes. Those `adrift` are still waiting for text, and count as lost."""
    kept, lost = Counter[tuple[str, str]](), Counter({(name, verdict): scores for name, verdict, scores in adrift})
    for row in (row for row in rows if row.is_evidence):
        kept[row.name, row.verdict] += row.scores * (row.outcome == Outcome.RECORDED)
        lost[row.name, row.verdict] += row.scores * (row.outcome in MISSING)
    tilts = (
        Tilt(name, *(side[name, verdict] for verdict in (Verdict.FLAGGED, Verdict.PASSED) for side in (kept, lost)))
        for name in sorted({name for name, _ in lost})
    )
    return [tilt for tilt in tilts if tilt.lost]


def _causes(rows: Iterable[ScoreCount]) -> list[Cause]:
    causes: dict[str, Cause] = {}
    for row in sorted(rows, key=lambda row: row.last_at):
        cause = causes.setdefault(row.outcome, Cause(*EXPLANATIONS[Outcome(row.outcome)], row.last_at))
        cause.verdicts[row.verdict] += row.scores
        cause.last_at, cause.example = row.last_at, row.example
    return sorted(causes.values(), key=lambda cause: -cause.scores)
