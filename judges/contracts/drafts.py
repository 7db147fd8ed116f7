"""Partial contracts that the product drafts for an operator to read and apply."""

import json

from core.errors import Refusal
from core.prose import shorten
from judges.contracts.schema import RubricSpec
from judges.models import Cell


def with_pass_mark(cell: Cell, dimension: str, mark: float) -> str:
    """Return a contract that holds the cell's rubric, with one dimension's pass mark moved."""
    rubric = RubricSpec.model_validate(cell.rubric.spec).model_dump(mode="json", exclude_defaults=True)
    dimensions = [one for facet in rubric["facets"] if facet["name"] == cell.facet for one in facet["dimensions"]]
    scale = next((one["scale"] for one in dimensions if one["name"] == dimension), {})
    if not (key := next((key for key in ("pass_at_least", "pass_at_most") if key in scale), None)):
        raise Refusal("no_pass_mark", f"The cell has no dimension {shorten(dimension)!r} with a pass mark.")
    scale[key] = mark
    return json.dumps({"rubrics": [rubric]}, indent=2, ensure_ascii=False)
