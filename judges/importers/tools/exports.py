"""Exports that are tables already. They keep their own columns, and gain `scores.NAME` and `human.NAME`."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from judges.importers.rows import Row, flattened, is_blank
from judges.importers.scratch import scratch
from judges.importers.tools import argilla, braintrust, label_studio, langsmith, listed, opik, ragas
from judges.importers.tools.results import attempt, check_types
from judges.importers.tools.suggesting import Seen


class Export(NamedTuple):
    name: str
    recognises: Callable[[dict[str, Any]], bool]
    suggest: Callable[[Seen], dict[str, str]]
    read: Callable[..., Iterable[Row]] = lambda row: [row]
    together: Callable[[Row], str] = lambda row: ""  # A key, for rows that `read` must be given at once.

    def rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        with scratch() as waiting:
            for row in rows:
                if row.fault:
                    yield row
                elif key := self.together(row):
                    waiting.add(key, (row.line, row.values))
                else:
                    yield from self._read([row])
            for same in waiting.lists():
                yield from self._read([Row(*one) for one in same])

    def suggested(self, sample: list[Row]) -> dict[str, str]:
        """Say which column holds each field, in the words of `--map`."""
        seen: Seen = {}
        for row in sample:
            for column, value in flattened(row.values):
                if not is_blank(value) and value not in ([], {}, "[]"):
                    seen.setdefault(column, value)
        # There is no need to rule out a column that the file does not have.
        columns = {column for row in sample for column in row.values}
        return {field: column for field, column in self.suggest(seen).items() if column or field in columns}

    def _read(self, rows: list[Row]) -> list[Row]:
        found = attempt(self.name, lambda: [_checked(row) for row in self.read(*rows)])
        return [Row(rows[0].line, {}, found)] if isinstance(found, str) else found


def _checked(row: Row) -> Row:
    check_types(row.verdicts.values(), (rating for given in row.ratings.values() for rating in given))
    return row


EXPORTS = (
    Export("Label Studio", label_studio.recognises, label_studio.suggest, label_studio.read),
    Export("Argilla", argilla.recognises, argilla.suggest, argilla.read),
    Export("LangSmith", langsmith.recognises, langsmith.suggest, langsmith.read),
    Export("Opik", opik.recognises, opik.suggest, opik.read),
    Export("Braintrust", braintrust.recognises, braintrust.suggest, braintrust.read, braintrust.trace_of),
    Export("Ragas", ragas.recognises, ragas.suggest),
    Export("a tool that lists each row's metrics", listed.recognises, listed.suggest, listed.read),
)
