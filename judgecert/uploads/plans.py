"""What is to be done with a file, in a form that a job on another machine can read back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from certification.imports.options import LabelOptions
from core.validation import CellName, Name, Sha256, Strict
from judges.calls.schema import Mode
from judges.importers.mapping import Options
from judges.importers.rows import Row
from judges.importers.spellings import Decimal, Order
from judges.importers.tables import Table


@dataclass
class Excerpt(Table):
    """A table of the first rows that are wanted, for work that must not take as long as the whole file would."""

    most: int = 0
    wanted: Callable[[Row], bool] = lambda row: True
    cut_short: bool = False  # Known once it has been read.
    kept: list[Row] | None = None

    def __iter__(self) -> Iterator[Row]:
        return self._first_wanted() if self.kept is None else iter(self.kept)

    def _first_wanted(self) -> Iterator[Row]:
        rows = filter(self.wanted, super().__iter__())
        yield from islice(rows, self.most)
        self.cut_short = next(rows, None) is not None


class Source(Strict):
    """What a file may leave open about its own layout."""

    encoding: Name | None = None
    sheet: Name | None = None
    header: int | None = None
    pivot: str | None = None

    def table(self, path: Path) -> Table:
        return Table(path, **self.model_dump())

    def excerpt(self, path: Path, most: int, wanted: Callable[[Row], bool] = lambda row: True) -> Excerpt:
        return Excerpt(path, **self.model_dump(), most=most, wanted=wanted)

    def kept_excerpt(self, path: Path, most: int, wanted: Callable[[Row], bool] = lambda row: True) -> Excerpt:
        """Read an excerpt now, for work under a lock. It has the whole file's columns, since a map may name any."""
        rows = self.excerpt(path, most, wanted)
        rows.kept, rows.columns = list(rows), self.table(path).columns
        return rows


class Calls(Strict):
    cell: CellName
    maps: dict[str, str] = {}
    model: Name | None = None
    mode: Mode | None = None
    fingerprint: Sha256 | None = None
    dates: Order | None = None
    decimal: Decimal | None = None
    join_on: str | None = None
    url: str | None = None
    this_judge_only: bool = False

    def options(self, joined: Path | None) -> Options:
        return Options(join=Table(joined) if joined else None, **self.model_dump(exclude={"cell"}))


class Labels(Strict):
    cell: CellName
    options: LabelOptions


class Memo(Strict):
    """The answers to offer for the next file with these columns."""

    columns_digest: str
    answers: dict[str, Any]


class Plan(Strict):
    source: Source = Source()
    contract: str = ""  # Where the cells are new.
    calls: list[Calls] = []
    labels: list[Labels] = []
    preview: Calls | None = None  # A new model's scores on the frame, which are weighed and not imported.
    understood: list[str] = []  # The reading, in sentences.
    left_out: list[str] = []  # Columns.
    memo: Memo | None = None

    @property
    def attests(self) -> bool:
        return any(one.options.attested for one in self.labels)

    @property
    def cells(self) -> list[str]:
        return list(dict.fromkeys(one.cell for one in [*self.calls, *self.labels, self.preview] if one))
