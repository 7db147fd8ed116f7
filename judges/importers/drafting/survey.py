"""One pass over a whole table, noting what each column holds. A rare verdict may be on the last row."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from core.errors import Refusal
from core.prose import count, shorten
from judges.importers.drafting.names import ID, spaced
from judges.importers.joining import Join
from judges.importers.nesting import opened
from judges.importers.rows import GraderResult, Row, flattened, is_blank
from judges.importers.spellings import is_nothing, plain_number
from judges.importers.tables import MOST_COLUMNS, Table
from judges.scales import as_text

LONGEST_SCORE = 40
MOST_VALUES = 500
SAMPLE_ROWS = 2000
SAMPLE_CHARACTERS = 400
MOST_IDS = 100_000


@dataclass(eq=False)
class Column:
    name: str
    is_item: bool = False  # Whether it is a path into a list.
    filled: int = 0
    objects: int = 0
    lists: int = 0
    characters: int = 0
    varies: bool = False
    clashes: int = 0  # Rows that share its value with a different row. Counted only where it is named like an id.
    values: Counter[str] = field(default_factory=Counter)  # Only those short enough to be a score.
    sample: dict[int, str] = field(default_factory=dict)  # How its text starts, by row, in rows spread over the file.
    # What a tool says of a grader's column.
    models: Counter[str] = field(default_factory=Counter)
    thresholds: Counter[float] = field(default_factory=Counter)
    asked: dict[int, bool] = field(default_factory=dict)  # The rows of the sample that the grader ran on, or broke on.
    passed: dict[int, bool] = field(default_factory=dict)  # By row of the sample.
    critiques: dict[int, str] = field(default_factory=dict)  # Likewise.
    questions: Counter[str] = field(default_factory=Counter)
    by_code: bool = False
    _first: str | None = None

    def note(self, value: Any, text: str, row: int | None) -> None:
        """Take in one cell. `row` is its row's number, if that is in the sample."""
        if len(text) <= LONGEST_SCORE and is_nothing(text) and text != "none":  # That one may be a label.
            return
        self.filled += 1
        self.characters += len(text)
        self._first = self._first or text
        self.varies |= text != self._first
        if row is not None:
            self.sample[row] = text[:SAMPLE_CHARACTERS]
        value = opened(value)
        self.objects += isinstance(value, dict)
        self.lists += isinstance(value, list)
        if len(text) > LONGEST_SCORE or isinstance(value, dict | list):
            return
        if text in self.values or len(self.values) < MOST_VALUES:
            self.values[text] += 1
        elif (number := plain_number(text)) is not None:
            self.values[f"{number:.2g}"] += 1  # Near enough to show the range.

    def note_grader(self, result: GraderResult, row: int | None) -> None:
        if row is not None:
            self.asked[row] = True
        if result.failed:
            return
        self.by_code = result.by_code
        self.questions.update([result.question] if result.question and len(self.questions) < 2 else [])
        self.models.update([result.model] if result.model else [])
        self.thresholds.update([] if result.threshold is None else [result.threshold])
        if row is not None and result.passed is not None:
            self.passed[row] = result.passed
        if row is not None and result.critique:
            self.critiques[row] = as_text(result.critique)[:SAMPLE_CHARACTERS]

    @property
    def described(self) -> str:
        """Its name and its first value, so that a person can recognise it."""
        first = shorten(" ".join((self._first or "").split()), 40)
        return f"{self.name!r}, such as {first!r}" if first else repr(self.name)

    def thin(self, stride: int) -> None:
        for by_row in (self.sample, self.asked, self.passed, self.critiques):
            for row in [row for row in by_row if row % stride]:
                del by_row[row]


@dataclass
class Survey:
    file_name: str
    rows: int
    columns: dict[str, Column]
    from_a_tool: bool
    sparse: bool  # Whether a row that a grader never ran on is no call of its.
    suggested: dict[str, str]  # The maps of a known export.
    notes: list[str]


def survey(table: Table, join: Join | None = None) -> Survey:
    columns = {name: Column(name) for name in table.columns + (join.columns if join else [])}
    ids = _Ids(name for name in columns if ID.search(spaced(name)))
    rows, stride, unreadable, first_fault = 0, 1, 0, ""
    for row in table:
        if row.fault:
            unreadable, first_fault = unreadable + 1, first_fault or f"Line {row.line}: {row.fault}"
            continue
        if rows == SAMPLE_ROWS * stride:  # Halved, so that the sample stays even over a file of any length.
            stride *= 2
            for column in columns.values():
                column.thin(stride)
        texts = dict(_noted(row, join, columns, None if rows % stride else rows))
        for name in ids.clashing(texts):
            columns[name].clashes += 1
        rows += 1
    lists = {name for name, column in columns.items() if column.lists}
    for name, column in columns.items():
        column.is_item = is_within(name, lists)
    notes = [f"{count(unreadable, 'row')} cannot be read, and will be refused. {first_fault}"] if unreadable else []
    return Survey(table.path.name, rows, columns, bool(table.tool), table.sparse, table.suggested, notes)


def is_within(column: str, others: set[str]) -> bool:
    """Say whether a column is a path into any of the others."""
    return any(column[:end] in others for end, character in enumerate(column) if character == ".")


def row_values(row: Row, join: Join | None) -> dict[str, Any]:
    """Give a row's values, with those of its partner in the joined file if it has one."""
    with suppress(Refusal):
        return join.onto(row) if join else row.values
    return row.values


def _noted(row: Row, join: Join | None, columns: dict[str, Column], sampled: int | None) -> Iterator[tuple[str, str]]:
    """Note each of a row's cells in its column, and yield its text."""
    for name, value in flattened(row_values(row, join)):
        if name not in columns:
            if len(columns) > MOST_COLUMNS:
                continue
            columns[name] = Column(name)
        if result := row.verdicts.get(name):
            columns[name].note_grader(result, sampled)
        if not is_blank(value) and not (result and result.failed):
            text = as_text(value).strip()
            columns[name].note(value, text, sampled)
            yield name, text


class _Ids:
    """Remembers which row first held each would-be id."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self.first: dict[str, dict[int, int]] = defaultdict(dict)

    def clashing(self, texts: dict[str, str]) -> Iterator[str]:
        row = hash(tuple(texts.values()))
        for name in (name for name in self.names if name in texts):
            first, id = self.first[name], hash(texts[name])
            if (first.setdefault(id, row) if len(first) < MOST_IDS else first.get(id, row)) != row:
                yield name
