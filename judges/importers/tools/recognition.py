"""Telling a tool's results by their shape, and turning them into one row for each response."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from judges.importers.rows import Row
from judges.importers.scratch import scratch
from judges.importers.tools import deepeval, inspect_ai, langfuse, mlflow, phoenix, promptfoo
from judges.importers.tools.exports import EXPORTS, Export
from judges.importers.tools.results import Items, Judged, as_rows, attempt, check_types, merged

Values = dict[str, Any]
MOST_FAULTS_FIRST = 1000


class Tool(NamedTuple):
    """A tool whose results are no table, so that its rows have only the columns that we give them."""

    name: str
    recognises: Callable[[Values], bool]
    read: Callable[[Any], Judged]
    items: Callable[[Values], list[Any]] = lambda values: [values]  # Where one document holds a whole run.
    scattered: bool = False  # One row for each verdict, in any order.
    revise: Callable[[Callable[[], Items]], Items] | None = None  # A step that needs to see the whole file first.

    def rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        with scratch() as waiting:
            for position, (line, found) in enumerate(self._read(rows)):
                if isinstance(found, str):
                    yield Row(line, {}, found)
                elif self.scattered or self.revise:
                    waiting.add(found.id if self.scattered else position, (line, found))
                else:
                    yield from as_rows(line, found)

            def gathered() -> Items:
                return ((same[0][0], merged([part for _, part in same])) for same in waiting.lists())

            for line, judged in self.revise(gathered) if self.revise else gathered():
                yield from as_rows(line, judged)

    def _read(self, rows: Iterable[Row]) -> Iterator[tuple[int, Judged | str]]:
        """Each item or its fault. Items inside one document are numbered from 1."""
        for row in rows:
            if row.fault:
                yield row.line, row.fault
            elif isinstance(items := attempt(self.name, partial(self.items, row.values)), str):
                yield row.line, items
            else:
                for number, item in enumerate(items, 1):
                    yield number if len(items) > 1 else row.line, attempt(self.name, partial(self._checked, item))

    def _checked(self, item: Any) -> Judged:
        judged = self.read(item)
        for one in (judged, *judged.parts):
            check_types(one.verdicts, one.ratings)
        return judged


TOOLS = (
    Tool("promptfoo", promptfoo.recognises, promptfoo.read, promptfoo.items, revise=promptfoo.apart_by_rubric),
    Tool("Inspect", inspect_ai.recognises, inspect_ai.read, inspect_ai.items),
    Tool("DeepEval", deepeval.recognises, deepeval.read, deepeval.items),
    Tool("MLflow", mlflow.recognises, mlflow.read, revise=mlflow.with_sessions),
    Tool("Phoenix", phoenix.recognises, phoenix.read, scattered=True),
    Tool("Langfuse", langfuse.recognises, langfuse.read, scattered=True),
)


def writer_of(values: Values) -> Tool | Export | None:
    known: tuple[Tool | Export, ...] = (*TOOLS, *EXPORTS)
    return next((writer for writer in known if writer.recognises(values)), None)


def recognised(rows: Iterator[Row]) -> tuple[Tool | Export | None, Iterator[Row]]:
    """The tool that wrote the first readable row, if any did, and the rows to import."""
    start: list[Row] = []
    for row in rows:
        start.append(row)
        if not row.fault or len(start) == MOST_FAULTS_FIRST:
            break
    writer = writer_of(start[-1].values) if start else None
    return writer, writer.rows(chain(start, rows)) if writer else chain(start, rows)
