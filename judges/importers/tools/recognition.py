"""Telling a tool's results by their shape, and turning them into one row for each response."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from core.errors import Refusal
from judges.importers.rows import Row
from judges.importers.scratch import scratch
from judges.importers.tools import deepeval, inspect_ai, langfuse, mlflow, phoenix, promptfoo
from judges.importers.tools.results import Judged, as_rows, merged

Values = dict[str, Any]
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
MOST_FAULTS_FIRST = 1000


class Tool(NamedTuple):
    name: str
    recognises: Callable[[Values], bool]
    read: Callable[[Any], Judged]
    items: Callable[[Values], list[Any]] = lambda values: [values]  # Where one document holds a whole run.
    scattered: bool = False  # One row for each verdict, in any order.


TOOLS = (
    Tool("promptfoo", promptfoo.recognises, promptfoo.read, promptfoo.items),
    Tool("Inspect", inspect_ai.recognises, inspect_ai.read, inspect_ai.items),
    Tool("DeepEval", deepeval.recognises, deepeval.read, deepeval.items),
    Tool("MLflow", mlflow.recognises, mlflow.read),
    Tool("Phoenix", phoenix.recognises, phoenix.read, scattered=True),
    Tool("Langfuse", langfuse.recognises, langfuse.read, scattered=True),
)


def tool_of(values: Values) -> Tool | None:
    return next((tool for tool in TOOLS if tool.recognises(values)), None)


def recognised(rows: Iterator[Row]) -> tuple[Tool | None, Iterator[Row]]:
    """The tool that wrote the first readable row, if any did, and the rows to import."""
    start: list[Row] = []
    for row in rows:
        start.append(row)
        if not row.fault or len(start) == MOST_FAULTS_FIRST:
            break
    tool = tool_of(start[-1].values) if start else None
    return tool, _rows(tool, chain(start, rows)) if tool else chain(start, rows)


def _rows(tool: Tool, rows: Iterable[Row]) -> Iterator[Row]:
    with scratch() as parts:
        for line, found in _read(tool, rows):
            if isinstance(found, str):
                yield Row(line, {}, found)
            elif tool.scattered:
                parts.add(found.id, (line, found))
            else:
                yield from as_rows(line, found)
        for same in parts.lists():
            yield from as_rows(same[0][0], merged([part for _, part in same]))


def _read(tool: Tool, rows: Iterable[Row]) -> Iterator[tuple[int, Judged | str]]:
    """Each item or its fault. Items inside one document are numbered from 1."""
    for row in rows:
        items = row.fault or _attempt(tool, tool.items, row.values)
        if isinstance(items, str):
            yield row.line, items
        else:
            for number, item in enumerate(items, 1):
                yield number if len(items) > 1 else row.line, _attempt(tool, tool.read, item)


def _attempt(tool: Tool, step: Callable[[Any], Any], given: Any) -> Any:
    try:
        return step(given)
    except Refusal as refusal:
        return refusal.detail
    except MISSHAPEN as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a value is of another type"
        return f"It is not as {tool.name} writes it: {cause}."
