"""Keeping what a cell's new judges must score up to date, without holding up the cell."""

from django.db.models import Count, Max

from certification.evidence.planning import SamplePlan, is_planned_for
from certification.evidence.predecessors import length_counted
from certification.lifecycle.candidacies import candidacy_of, successor_of
from certification.lifecycle.unmoved import cell_locked_after
from certification.models import Candidacy, WantedResponse
from judges.models import Cell


def draw_samples(cell: Cell) -> None:
    """Draw for the cell's own judge, if it is new, and for its successor. The cell is locked only to store them.

    Beside the cell's history, it is checked then that no other draw was stored, and that there are no more spot checks
    or counted rows, since those must stay out of a sample.
    """
    if _new_judges(cell):
        with cell_locked_after(cell, _plans, reads=lambda: drawn_and_spent(cell)) as (_, plans):
            for plan in plans:
                plan.store()


def draw_first_sample(candidacy: Candidacy) -> None:
    """Draw it, unless the job has. A judge that starts again must take over its last sample before it is approved."""
    if is_planned_for(candidacy) and not candidacy.wanted.exists():
        draw_samples(candidacy.cell)


def _new_judges(cell: Cell) -> list[Candidacy]:
    return [one for one in (candidacy_of(cell), successor_of(cell)) if one and is_planned_for(one)]


def _plans(cell: Cell) -> list[SamplePlan]:
    plans = [SamplePlan(candidacy) for candidacy in _new_judges(cell)]
    for plan in plans:
        plan.bring_up_to_date()
    return plans


def drawn_and_spent(cell: Cell) -> object:
    """Sum up the cell's wanted responses, spot checks and counted rows, which grow with no ledger entry."""
    framed = cell.candidacies.exclude(frozen_at=None).only("cell", "decided_prefix", "report").order_by("id")
    return (
        WantedResponse.objects.filter(candidacy__cell=cell).aggregate(Max("id"), Count("id")),
        cell.spot_checks.aggregate(Max("id")),
        [length_counted(one) for one in framed],
    )
