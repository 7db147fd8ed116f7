"""What an operator has said about an uploaded file. Whatever they have not said is read from the file."""

from typing import Literal

from core.validation import CellName, Name, Sha256, Strict
from judgecert.uploads.plans import Calls, Source
from judges.importers.drafting.choices import Choices
from judges.importers.pivoting import NO_PIVOT


class Layout(Strict):
    """What must be known before any row can be read."""

    encoding: Name | None = None
    sheet: Name | None = None
    header: int | None = None
    metric_column: str | None = None  # Of a file with a row for each metric; or NO_PIVOT.
    score_column: str | None = None
    our_key: str | None = None  # The columns that match rows to those of the joined file.
    their_key: str | None = None

    @property
    def source(self) -> Source:
        pivot = NO_PIVOT if self.metric_column == NO_PIVOT else _pair(self.metric_column, self.score_column)
        return Source(encoding=self.encoding, sheet=self.sheet, header=self.header, pivot=pivot)

    @property
    def join_on(self) -> str | None:
        return _pair(self.our_key, self.their_key)


class Answers(Strict):
    layout: Layout = Layout()
    cell: CellName | None = None  # None for a new one.
    holds: Literal["calls", "labels", "preview"] | None = None
    reading: Choices = Choices()
    fingerprint: Sha256 | None = None
    shown: list[str] = []  # Columns that the page would not offer unasked.
    # People's labels.
    reviewer: str | None = None
    raters: dict[str, str] = {}
    majority: bool = False
    attested: bool = False
    # The last file with these columns.
    recalled: bool | None = None  # None until it has been looked for.
    last_calls: list[Calls] = []  # Where it held several judges' scores.
    only_this_cell: bool = False

    def about_other_columns(self) -> "Answers":
        """Drop what was said of particular columns, since it may not hold for others, or in another cell."""
        unsaid = self.reading.model_copy(update={"roles": {}, "maps": {}, "people": {}})
        return self.model_copy(update={"reading": unsaid, "shown": [], "last_calls": [], "recalled": False})


def _pair(first: str | None, second: str | None) -> str | None:
    return f"{first}={second}" if first and second else None
