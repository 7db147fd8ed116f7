"""Applying a contract that has many new cells as several, so that no one transaction is long.

A new cell or surface takes nothing from anybody, so it can wait. All that changes or revokes stays in the first part.
"""

from collections.abc import Iterator
from typing import TypeVar

from core.errors import Conflict, Refusal
from core.sql import one_of
from judges.contracts.applying import apply_plan
from judges.contracts.planning import Plan, contracts_locked_after
from judges.contracts.schema import CellSpec, Contract, SurfaceSpec
from judges.models import Cell, Surface

NEW_AT_ONCE = 100
T = TypeVar("T", CellSpec, SurfaceSpec)


def in_parts(whole: Plan) -> tuple[Plan, list[Contract]]:
    """Give the plan of the first part, and the others. Nearly every contract is one part."""
    contract = whole.contract
    cells = [one.spec for one in whole.created]
    surfaces = {spec.name: spec for spec in contract.surfaces if spec.name not in whole.catalogue.surfaces}
    if max(len(cells), len(surfaces)) <= NEW_AT_ONCE:
        return whole, []
    kept = {
        "cells": [spec for spec in contract.cells if spec.name in whole.existing],
        "surfaces": [spec for spec in contract.surfaces if spec.name not in surfaces],
    }
    return Plan(contract.model_copy(update=kept)), list(_additions(cells, surfaces))


def _additions(cells: list[CellSpec], surfaces: dict[str, SurfaceSpec]) -> Iterator[Contract]:
    unused = dict(surfaces)
    for start in range(0, len(cells), NEW_AT_ONCE):
        some = cells[start : start + NEW_AT_ONCE]
        yield Contract(cells=some, surfaces=[unused.pop(spec.surface) for spec in some if spec.surface in unused])
    rest = list(unused.values())
    yield from (Contract(surfaces=rest[start : start + NEW_AT_ONCE]) for start in range(0, len(rest), NEW_AT_ONCE))


def add_part(part: Contract, *, actor: str) -> None:
    """Create a part's cells and surfaces. Any that a later contract has created meanwhile are left as it made them."""
    try:
        with contracts_locked_after(lambda: Plan(_still_new(part))) as (_, plan):
            apply_plan(plan, {}, actor=actor)
    except Refusal as refusal:
        detail = "Another contract was applied meanwhile, so only some of this one's new cells were created."
        raise Conflict("partly_applied", f"{detail} Its other changes were made. {refusal.detail}") from None


def _still_new(part: Contract) -> Contract:
    def unknown(model: type[Cell] | type[Surface], specs: list[T]) -> list[T]:
        stored = model.objects.filter(one_of("name", [spec.name for spec in specs]))
        names = set(stored.values_list("name", flat=True))
        return [spec for spec in specs if spec.name not in names]

    return Contract(cells=unknown(Cell, part.cells), surfaces=unknown(Surface, part.surfaces))
