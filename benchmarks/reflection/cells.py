"""The simulated desk's cells."""

from collections.abc import Iterable
from typing import Any

from judgecert_client import Cell, load_cell

PASS_OR_FAIL = {"type": "boolean", "passing": True}


def desk_cell(facet: str, names: Iterable[str], **settings: Any) -> Cell:
    """Make a cell with a dimension for each name. `settings` go on each, and by default it passes or fails."""
    dimensions = [{"name": name, "question": f"Is it {name}?", "scale": PASS_OR_FAIL} | settings for name in names]
    parts = {"judge": "critic", "rubric": "refunds", "facet": facet, "surface": "desk"}
    contract = {
        "judges": [{"name": "critic", "model": "rules", "prompt": "Judge the reply."}],
        "rubrics": [{"name": "refunds", "facets": [{"name": facet, "dimensions": dimensions}]}],
        "cells": [parts | {"scope": {"sees": ["output", "grounding"], "grounding": "the record"}}],
    }
    return load_cell(contract, "/".join(parts.values()))
