"""What grants cost to keep: the items that their spot checks bring in a week, if each cell has the traffic."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Count, QuerySet
from django.utils import timezone

from certification.labels.spot_checks import DRAFT, RETRY, standing_checks
from certification.models import Candidacy
from certification.rules.pace import Weekly
from grants.models import Grant
from grants.workload.overlap import Overlap, load_overlaps
from judges.cells import why_ungrantable
from judges.models import Cell


class Upkeep(NamedTuple):
    checks: int
    shared: int  # Of those, the ones on a response that is read for another cell anyway.

    @property
    def items(self) -> int:
        return self.checks - self.shared


def upkeep_by_surface() -> dict[int, Upkeep]:
    """Add up each surface's live grants, with a response that several cells draw counted once."""
    weeks = _weeks_of(Grant.objects.all())
    overlaps, checks, shared = load_overlaps(weeks), Counter[int](), dict[int, float]()
    earlier: dict[int, dict[Cell, Weekly]] = {}
    for cell, week in weeks.items():
        beside = earlier.setdefault(cell.surface_id, {})
        checks[cell.surface_id] += week.total
        shared[cell.surface_id] = shared.get(cell.surface_id, 0) + _shared(cell, week, beside, overlaps)
        beside[cell] = week
    return {surface: Upkeep(total, round(shared[surface])) for surface, total in checks.items()}


def upkeep_if_granted(candidacy: Candidacy) -> Upkeep | None:
    """Price the grant that a candidacy would earn, at its quiet pace. None means that it can earn none."""
    if why_ungrantable(candidacy):
        return None
    cell, week = candidacy.cell, candidacy.method.monitoring.pace(candidacy.terms.policy).a_week
    others = _weeks_of(Grant.objects.filter(cell__surface=cell.surface_id).exclude(cell=cell))
    return Upkeep(week.total, round(_shared(cell, week, others, load_overlaps([cell, *others]))))


def _shared(cell: Cell, week: Weekly, others: Mapping[Cell, Weekly], overlaps: tuple[Overlap, Overlap]) -> float:
    """Count the random checks that the others pay for. Each cell has suspects of its own."""
    drafts, retries = overlaps
    their_drafts = {other.pk: theirs.drafts for other, theirs in others.items()}
    their_retries = {other.pk: theirs.retries for other, theirs in others.items()}
    shared_drafts = drafts.paid_by_others(cell.pk, week.drafts, their_drafts)
    return shared_drafts + retries.paid_by_others(cell.pk, week.retries, their_retries)


def _weeks_of(grants: QuerySet[Grant]) -> dict[Cell, Weekly]:
    """Give a week of each live grant's present pace.

    Reading a cell's detectors means loading all its checks, so a raised one is known by the size of the last draw.
    """
    now, live = timezone.now(), grants.filter(revoked_at=None)
    last_draw = standing_checks().filter(cell__in=live.values("cell"), due_from__gt=now - timedelta(days=1))
    drawn = {(cell, kind): n for cell, kind, n in last_draw.values_list("cell", "kind").annotate(Count("id"))}
    weeks = {}
    for grant in live.select_related("cell").order_by("cell_id"):
        noticed = grant.monitoring.is_noticed((now.date() - grant.noticed_day).days if grant.noticed_day else None)
        pace = grant.monitoring.pace(grant.cell.terms.policy, noticed=noticed)  # A live grant's terms were signed.
        weeks[grant.cell] = pace._replace(
            drafts=max(pace.drafts, drawn.get((grant.cell_id, DRAFT), 0)),
            retries=max(pace.retries, drawn.get((grant.cell_id, RETRY), 0)),
        ).a_week
    return weeks
