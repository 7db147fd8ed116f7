"""Contracts that are not applied yet: drafting one, and reading what it would make of a cell."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from core.errors import Refusal
from core.prose import shorten
from judges.cells import Contracted
from judges.contracts.planning import Plan
from judges.contracts.schema import Contract, JudgeSpec, RubricSpec
from judges.identity import identity_document, rubric_document, setup_digest
from judges.models import Cell, Identity


def with_pass_mark(cell: Cell, dimension: str, mark: float) -> str:
    """Return a contract that holds the cell's rubric, with one dimension's pass mark moved."""
    rubric = RubricSpec.model_validate(cell.rubric.spec).model_dump(mode="json", exclude_defaults=True)
    dimensions = [one for facet in rubric["facets"] if facet["name"] == cell.facet for one in facet["dimensions"]]
    scale: dict[str, float] = next((one["scale"] for one in dimensions if one["name"] == dimension), {})
    if not (key := next((key for key in ("pass_at_least", "pass_at_most") if key in scale), None)):
        raise Refusal("no_pass_mark", f"The cell has no dimension {shorten(dimension)!r} with a pass mark.")
    scale[key] = mark
    return json.dumps({"rubrics": [rubric]}, indent=2, ensure_ascii=False)


def setup_under(contract: Contract, cell: Cell) -> str:
    """Return the digest of the prompt, facet and scope that the cell would have once `contract` is applied."""
    judge = next((one for one in contract.judges if one.name == cell.judge.name), JudgeSpec(**cell.judge.spec))
    rubric = next((one for one in contract.rubrics if one.name == cell.rubric.name), RubricSpec(**cell.rubric.spec))
    scope = next((one.scope for one in contract.cells if one.name == cell.name), cell.identity.scope)
    if all(facet.name != cell.facet for facet in rubric.facets):
        raise Refusal("invalid_contract", f"The rubric {rubric.name!r} would have no facet {cell.facet!r}.")
    return setup_digest(
        identity_document(judge=judge, rubric=rubric, facet=cell.facet, surface=cell.surface.name, scope=scope)
    )


def contract_of(cell: Cell, successors: Sequence[Contracted]) -> str:
    """Return a contract that applies successors which agree on the judge. The first is the cell's own."""
    document = successors[0].identity.document
    judge = {"name": cell.judge.name, **document["judge"], "fallback_models": cell.judge.spec["fallback_models"]}
    made = {"judges": [judge]}
    if document["rubric"] != rubric_document(RubricSpec(**cell.rubric.spec)):
        # The document sorts dimensions, so the author's order is taken wherever it is known.
        written = {one["name"]: one for one in cell.rubric.spec["facets"] if _is_unchanged(one, document["rubric"])}
        written[cell.facet] = successors[0].identity.facet
        facets = [written.get(facet["name"], facet) for facet in document["rubric"]["facets"]]
        rubric = RubricSpec.model_validate({"name": cell.rubric.name, "facets": facets})
        made["rubrics"] = [rubric.model_dump(mode="json", exclude_defaults=True)]
    made["cells"] = [
        {**one.identity.document["cell"], "scope": one.identity.document["scope"]}
        | one.terms.model_dump(exclude_defaults=True)
        | telemetry_kept(one.identity.cell, one.identity)
        for one in successors
    ]
    return json.dumps(made, indent=2, ensure_ascii=False)


def telemetry_kept(cell: Cell, identity: Identity) -> dict[str, Any]:
    """Repeat the cell's `telemetry` key, which a listed cell would otherwise lose, less any dimension that is gone."""
    if not (stored := cell.telemetry):
        return {}
    names = {dimension.name for dimension in identity.dimensions}
    evaluations = {name: dimension for name, dimension in stored["evaluations"].items() if dimension in names}
    return {"telemetry": stored | {"evaluations": evaluations}}


def _is_unchanged(facet: dict[str, object], rubric: dict[str, list[object]]) -> bool:
    [stated] = rubric_document(RubricSpec.model_validate({"name": "any", "facets": [facet]}))["facets"]
    return stated in rubric["facets"]


def left_unstaged(plan: Plan, *, staged: Collection[str]) -> Iterator[str]:
    """Name what applying the contract would do, beyond giving the `staged` cells their successors."""
    contract, catalogue, cells = plan.contract, plan.catalogue, plan.existing
    for kind, specs, stored in (
        ("judge", contract.judges, catalogue.judges),
        ("rubric", contract.rubrics, catalogue.rubrics),
        ("surface", contract.surfaces, catalogue.surfaces),
    ):
        yield from (f"the new {kind} {spec.name}" for spec in specs if spec.name not in stored)
    for judge in contract.judges:
        if (row := catalogue.judges.get(judge.name)) and set(row.spec["fallback_models"]) != set(judge.fallback_models):
            yield f"the fallback models of {judge.name}"
    for surface in contract.surfaces:
        if (before := catalogue.surfaces.get(surface.name)) and before.trace_url != (surface.trace_url or ""):
            yield f"the trace link of {surface.name}"
    for spec in contract.cells:
        if spec.name in cells and spec.telemetry.document() != cells[spec.name].telemetry:
            yield f"the telemetry of {spec.name}"
        if spec.name not in cells:
            yield f"the new cell {spec.name}"
        elif spec.name not in staged and spec.terms != cells[spec.name].terms:
            retiring = spec.retired and not cells[spec.name].terms.retired
            yield f"the {'retirement' if retiring else 'new terms'} of {spec.name}"
