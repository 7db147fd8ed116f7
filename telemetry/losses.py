"""What a cell's readers and approvers are told of the scores that did not become its calls."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import ClassVar

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel

from certification.evidence.tally import Tally
from core.errors import Conflict
from core.prose import count
from core.sql import one_of
from judges.contracts.routing import dimensions_by_name
from judges.models import Cell
from telemetry.expiry import SCORE_WAIT
from telemetry.models import Score, ScoreCount, waiting_scores
from telemetry.outcomes import EXPLANATIONS, MISSING, Outcome, Verdict
from telemetry.tilt import Tilt

RECENT = timedelta(days=7)
WORTH_A_WARNING = 0.01  # The share of a week's scores.
REMEDY = "Look for sampling that goes by the verdict, such as tail sampling that favours failures."

ByVerdict = Counter[tuple[str, str]]  # Scores, by dimension and verdict.


class Cause(BaseModel):
    code: str
    title: str
    advice: str
    example: str
    scores: int
    flags: int
    passes: int
    last_at: datetime


class Losses(BaseModel):
    """A cell's scores from telemetry, since its judge last changed or it was last cut."""

    recorded: int
    lacking_text: int
    lacking_rest: int  # Of their call: another dimension, or the span.
    lost: int
    causes: list[Cause]
    strays: list[Cause]  # The last week's that reached no cell, but have a name that this one takes.
    tilts: list[Tilt]  # Of the dimensions that have any flag or pass missing.
    lopsided: list[str]

    minutes_waited: ClassVar[int] = SCORE_WAIT // timedelta(minutes=1)
    advice: ClassVar[str] = EXPLANATIONS[Outcome.NO_SPAN].advice

    def __bool__(self) -> bool:
        return any([self.recorded, self.lacking_text, self.lacking_rest, self.lost, self.strays])


def losses_of(cell: Cell, tally: Tally) -> Losses:
    """Report on the cell's telemetry. `tally` is of the soak that the losses are to be weighed against."""
    counts = _counts_since_cut([cell])
    # A soak of replays is drawn from the traffic of earlier judges.
    rows = list(counts if tally.replayed else counts.filter(identity=cell.current_identity_id))
    lacking = dict(_waiting_since_cut([cell]).values_list("has_text").annotate(Count("id")))
    tilts = _tilts(rows, _adrift([cell])[cell.pk] if lacking else ByVerdict())
    for tilt in () if tally.replayed else tilts:  # The soak may also hold calls that came another way.
        if soaked := tally.dimensions.get(tilt.name):
            tilt.flags_kept = max(tilt.flags_kept, soaked.clusters.flagged)
            tilt.passes_kept = max(tilt.passes_kept, soaked.clusters.scored - soaked.clusters.flagged)
    strays = ScoreCount.objects.filter(cell=None, since__gte=timezone.now() - RECENT)
    causes = _causes(row for row in rows if row.outcome != Outcome.RECORDED)
    return Losses(
        recorded=_total(rows, [Outcome.RECORDED]),
        lacking_text=lacking.get(False, 0),
        lacking_rest=lacking.get(True, 0),
        lost=sum(cause.scores for cause in causes),
        causes=causes,
        strays=_causes(strays.filter(name__in=[*dimensions_by_name(cell)]).exclude(outcome=Outcome.NOT_THE_JUDGE)),
        tilts=tilts,
        lopsided=[tilt.describe(cell.terms.policy) for tilt in tilts if tilt.is_lopsided],
    )


def on_soak_approving(*, cell: Cell, tally: Tally, **_: object) -> None:
    """Refuse an attestation that the counts contradict."""
    if lopsided := losses_of(cell, tally).lopsided:
        way_out = "Once that is mended, restart the cell, or wait until fresh traffic outweighs the loss."
        detail = f"This soak was not reported without regard to the verdict. {lopsided[0]} {REMEDY} {way_out}"
        raise Conflict("lopsided_losses", detail)


def on_frame_growing(*, cell: Cell, tally: Tally, **_: object) -> bool:
    return bool(losses_of(cell, tally).lopsided)


def on_status_read(*, cells: Sequence[Cell], **_: object) -> dict[str, list[str]]:
    """Warn of the last week's losses. A long, clean past must not hide them from a cell that is being monitored."""
    by_cell = defaultdict(list)
    recent = _counts_since_cut(cells).filter(identity=F("cell__current_identity"), since__gte=timezone.now() - RECENT)
    for row in recent:
        by_cell[row.cell_id].append(row)
    adrift = _adrift([cell for cell in cells if cell.pk in by_cell]) if by_cell else {}
    return {cell.name: _warnings(cell, by_cell[cell.pk], adrift.get(cell.pk, ByVerdict())) for cell in cells}


def _warnings(cell: Cell, rows: Sequence[ScoreCount], adrift: ByVerdict) -> list[str]:
    if lopsided := [tilt for tilt in _tilts(rows, adrift) if tilt.is_lopsided]:
        return [f"{tilt.describe(cell.terms.policy)} That is over the last week. {REMEDY}" for tilt in lopsided]
    missing, sent = _total(rows, MISSING), _total(rows, [Outcome.RECORDED, *MISSING])
    if missing <= WORTH_A_WARNING * sent:
        return []
    [commonest, *_] = _causes(row for row in rows if row.outcome in MISSING)
    return [
        f"In the last week, {missing:,} of {count(sent, 'score')} sent as telemetry did not become calls. "
        f"{commonest.title}, most often."
    ]


def _counts_since_cut(cells: Sequence[Cell]) -> QuerySet[ScoreCount]:
    return ScoreCount.objects.filter(_since_cut(cells, "since"))


def _waiting_since_cut(cells: Sequence[Cell]) -> QuerySet[Score]:
    return waiting_scores().filter(_since_cut(cells, "received_at"))


def _since_cut(cells: Sequence[Cell], field: str) -> Q:
    is_later = Q(cell__cut_at=None) | Q(**{f"{field}__gte": F("cell__cut_at")})
    return Q(one_of("cell_id", [cell.pk for cell in cells])) & is_later


def _adrift(cells: Sequence[Cell]) -> dict[int | None, ByVerdict]:
    """Count each cell's scores that are still waiting for their text."""
    waiting = _waiting_since_cut(cells).filter(has_text=False, is_evidence=True, counted=False)
    found: dict[int | None, ByVerdict] = defaultdict(ByVerdict)
    for cell, name, verdict, scores in waiting.values_list("cell", "name", "verdict").annotate(Count("id")):
        found[cell][name, verdict] = scores
    return found


def _tilts(rows: Iterable[ScoreCount], adrift: ByVerdict) -> list[Tilt]:
    """Count each dimension's flags and passes. Those adrift count as lost, or a quick approval would miss them."""
    kept, lost = ByVerdict(), adrift.copy()
    for row in (row for row in rows if row.is_evidence):
        kept[row.name, row.verdict] += row.scores * (row.outcome == Outcome.RECORDED)
        lost[row.name, row.verdict] += row.scores * (row.outcome in MISSING)
    tilts = (
        Tilt(name, *(side[name, verdict] for verdict in (Verdict.FLAGGED, Verdict.PASSED) for side in (kept, lost)))
        for name in sorted({name for name, _ in lost})
    )
    return [tilt for tilt in tilts if tilt.lost]


def _causes(rows: Iterable[ScoreCount]) -> list[Cause]:
    by_outcome = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.last_at):
        by_outcome[Outcome(row.outcome)].append(row)
    causes = [
        Cause(
            code=outcome,
            **EXPLANATIONS[outcome]._asdict(),
            example=alike[-1].example,
            scores=sum(row.scores for row in alike),
            flags=sum(row.scores for row in alike if row.verdict == Verdict.FLAGGED),
            passes=sum(row.scores for row in alike if row.verdict == Verdict.PASSED),
            last_at=alike[-1].last_at,
        )
        for outcome, alike in by_outcome.items()
    ]
    return sorted(causes, key=lambda cause: -cause.scores)


def _total(rows: Iterable[ScoreCount], outcomes: Collection[Outcome]) -> int:
    return sum(row.scores for row in rows if row.outcome in outcomes)
