"""The contract that is in force, written so that applying it again changes nothing."""

from io import StringIO
from typing import Any

from django.db.models import QuerySet
from ruamel.yaml import YAML
from ruamel.yaml.nodes import Node
from ruamel.yaml.representer import SafeRepresenter

from core.validation import Strict
from judges.cells import cells
from judges.contracts.drafts import telemetry_kept
from judges.contracts.schema import CellSpec, JudgeSpec, RubricSpec, SurfaceSpec
from judges.models import Cell, Judge, Rubric, Surface

Document = dict[str, list[dict[str, Any]]]
NAMING = ("judge", "rubric", "facet", "surface", "scope")  # These lead a cell's keys, as an author would have it.


def applied_contract(only: Cell | None = None) -> Document:
    """Give all that has been applied, or what one cell needs. Whatever has its default is left out."""

    def rows(every: QuerySet[Any], **of_the_cell: Any) -> QuerySet[Any]:
        return (every.filter(**of_the_cell) if only else every).order_by("name")

    specs: dict[str, list[Strict]] = {
        "judges": [JudgeSpec(**row.spec) for row in rows(Judge.objects.all(), cell=only)],
        "rubrics": [RubricSpec(**row.spec) for row in rows(Rubric.objects.all(), cell=only)],
        "surfaces": [
            SurfaceSpec(name=row.name, trace_url=row.trace_url or None)
            for row in rows(Surface.objects.all(), cell=only)
        ],
    }
    document = {kind: [one.model_dump(mode="json", exclude_defaults=True) for one in of] for kind, of in specs.items()}
    return document | {"cells": [_cell(cell) for cell in rows(cells(), pk=only and only.pk)]}


def _cell(cell: Cell) -> dict[str, Any]:
    identity = cell.identity
    spec = CellSpec(
        **identity.document["cell"], **cell.stored_terms, **telemetry_kept(cell, identity), scope=identity.scope
    )
    stated = spec.model_dump(mode="json", exclude_defaults=True)
    return {key: stated[key] for key in NAMING} | stated


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, value: str) -> Node:
        """Write a prompt as a block, unless it holds something that a text box or an editor would change."""
        lines = value.split("\n")
        plain = all(line.isprintable() and line == line.rstrip() for line in lines) and not value[:1].isspace()
        style = '"' if not plain or value.endswith("\n\n") else "|" if len(lines) > 1 else None
        return self.represent_scalar("tag:yaml.org,2002:str", value, style)

    def items(self, values: list[Any]) -> Node:
        are_words = all(isinstance(one, str) and one.isidentifier() for one in values)
        return self.represent_sequence("tag:yaml.org,2002:seq", values, flow_style=are_words)


_Representer.add_representer(str, _Representer.text)
_Representer.add_representer(list, _Representer.items)


def as_yaml(document: Document) -> str:
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.Representer = _Representer
    yaml.default_flow_style, yaml.sort_base_mapping_type_on_output, yaml.width = False, False, 2**31  # type: ignore[assignment]
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(document, text)
    return text.getvalue()
