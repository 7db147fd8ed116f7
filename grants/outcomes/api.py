from django.http import HttpRequest
from pydantic import BaseModel, Field

from core.accounts.roles import READERS
from core.http.api import Paging, Route, operation
from grants.outcomes.reports import OutcomesOfCell, OutcomesOfSurface, outcomes_of_cell, outcomes_of_surface
from grants.outcomes.unresolved import Unresolved, described, is_blind, unresolved_for
from judges.cells import cell_at, find_surface
from judges.models import Cell, Surface


class CellOutcomesRoute(Route):
    @operation(*READERS, name="read_outcomes", reply=OutcomesOfCell)
    def get(self, request: HttpRequest, **path: str) -> OutcomesOfCell:
        """The cell's true failure rates, and what reflection bought for its cost, by week and in all."""
        return outcomes_of_cell(cell_at(**path))


class SurfaceOutcomesRoute(Route):
    @operation(*READERS, name="read_surface_outcomes", reply=OutcomesOfSurface)
    def get(self, request: HttpRequest, surface: str) -> OutcomesOfSurface:
        """The same, added up over the surface's facets."""
        return outcomes_of_surface(find_surface(surface))


class UnresolvedPage(BaseModel):
    results: list[Unresolved]
    next: str | None
    labelled_only: bool = Field(description="Whether the rest are withheld, since you may be asked to review them.")


class UnresolvedOfCell(Route):
    @operation(*READERS, name="list_unresolved", query=Paging, reply=UnresolvedPage)
    def get(self, request: HttpRequest, query: Paging, **path: str) -> UnresolvedPage:
        """The responses that were delivered still flagged, newest first, with their critiques."""
        cell = cell_at(**path)
        return _unresolved(self, cell.surface, cell)


class UnresolvedOfSurface(Route):
    @operation(*READERS, name="list_surface_unresolved", query=Paging, reply=UnresolvedPage)
    def get(self, request: HttpRequest, query: Paging, surface: str) -> UnresolvedPage:
        """The same, for every cell on the surface."""
        return _unresolved(self, find_surface(surface), None)


def _unresolved(route: Route, surface: Surface, cell: Cell | None) -> UnresolvedPage:
    rows, following = route.page(unresolved_for(route.user, surface, cell), "-first_call_id")
    return UnresolvedPage(results=described(rows, surface), next=following, labelled_only=is_blind(route.user))
