"""Contracts that are not applied yet: drafting one, and reading what it would make of a cell."""

import json

from core.errors import Refusal
from core.prose import shorten
from judges.contracts.schema import Contract, JudgeSpec, RubricSpec
from judges.identity import identity_document, setup_digest
from judges.models import Cell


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
