"""The outcomes of a cell and of a surface, read from what the job has stored."""

from collections.abc import Iterable
from datetime import date, datetime

from pydantic import BaseModel, Field

from core import jobs
from grants.models import CellOutcomes
from grants.outcomes.advice import what_would_help
from grants.outcomes.figures import Figures, figures_of
from grants.outcomes.job import OUTCOMES
from grants.outcomes.periods import Headline, Period, Periods, across_cells
from judges.models import Cell, Surface

USE = ("granted", "labels.drafts")


class Week(Figures):
    week: date = Field(description="Its Monday, in UTC.")


class Outcomes(BaseModel):
    counted_at: datetime | None
    stale: bool = Field(description="Whether newer calls or labels are still to be counted.")
    whole_period: Figures
    while_reflecting: Figures | None = Field(description="The weeks with a grant or a retry.")
    weeks: list[Week]

    @property
    def leading(self) -> Figures:
        return self.while_reflecting or self.whole_period


class OutcomesOfCell(Outcomes):
    cell: str
    would_help: list[str]


class CellOnSurface(BaseModel):
    cell: str
    in_total: bool = Field(description="Whether its estimates stand for its facet in the surface's.")
    figures: Figures = Field(description="While it was reflecting, or else over its whole period.")


class OutcomesOfSurface(Outcomes):
    """Failures are added over facets, so a response that fails two counts twice. Costs count once."""

    surface: str
    cells: list[CellOnSurface]


def headline_of(cell: Cell) -> Figures | None:
    """Give the figures that a cell's page leads with, if it has had a first draft."""
    stored = CellOutcomes.objects.filter(cell=cell).values_list("headline", flat=True).first()
    return figures_of(Headline.model_validate(stored).leading) if stored and stored["whole"]["counts"] else None


def outcomes_of_cell(cell: Cell) -> OutcomesOfCell:
    stored = CellOutcomes.objects.filter(cell=cell).first() or CellOutcomes(cell=cell)
    periods = Periods.model_validate(stored.periods or {})
    outcomes = _outcomes(periods, [stored.reported_at], [cell.pk])
    return OutcomesOfCell(**vars(outcomes), cell=cell.name, would_help=list(what_would_help(cell, periods.leading)))


def outcomes_of_surface(surface: Surface) -> OutcomesOfSurface:
    rows = CellOutcomes.objects.filter(cell__surface=surface).exclude(reported_at=None).select_related("cell")
    stored = {row.cell: Periods.model_validate(row.periods) for row in rows.order_by("cell__name")}
    facets = _one_for_each_facet(stored)

    def together(periods: dict[Cell, Period | None]) -> Period:
        present = {cell: period for cell, period in periods.items() if period}
        return across_cells([period for cell, period in present.items() if cell in facets], list(present.values()))

    reflecting = any(one.reflecting for one in stored.values())
    total = Periods(
        whole=together({cell: one.whole for cell, one in stored.items()}),
        reflecting=together({cell: one.reflecting for cell, one in stored.items()}) if reflecting else None,
        weeks={
            week: together({cell: one.weeks.get(week) for cell, one in stored.items()})
            for week in sorted({week for one in stored.values() for week in one.weeks})
        },
    )
    outcomes = _outcomes(total, [row.reported_at for row in rows], surface.cell_set.values_list("id", flat=True))
    cells = [
        CellOnSurface(cell=cell.name, in_total=cell in facets, figures=figures_of(one.leading))
        for cell, one in stored.items()
        if one.weeks
    ]
    return OutcomesOfSurface(**vars(outcomes), surface=surface.name, cells=cells)


def _one_for_each_facet(stored: dict[Cell, Periods]) -> set[Cell]:
    """Choose the cells whose estimates are added up, by how much they are used and never by what they found.

    Once any cell reflects, only those that do take part; and once any has a figure for its gain, only those that have.
    """
    cells = [cell for cell, one in stored.items() if one.reflecting] or list(stored)
    cells = [cell for cell in cells if stored[cell].leading.first]
    cells = [cell for cell in cells if stored[cell].leading.net_prevented] or cells
    busiest_last = sorted(cells, key=lambda cell: [stored[cell].whole.counts.get(name, 0) for name in USE])
    return set({(cell.rubric_id, cell.facet): cell for cell in busiest_last}.values())


def _outcomes(periods: Periods, counted_at: Iterable[datetime | None], cell_ids: Iterable[int]) -> Outcomes:
    return Outcomes(
        counted_at=max(filter(None, counted_at), default=None),
        stale=jobs.pending(OUTCOMES).filter(key__in=cell_ids).exists(),
        whole_period=figures_of(periods.whole),
        while_reflecting=periods.reflecting and figures_of(periods.reflecting),
        weeks=[Week(week=week, **vars(figures_of(period))) for week, period in periods.weeks.items()],
    )
