"""An export as it is asked for, whether by route, page or command."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Any, Literal

from django.http import StreamingHttpResponse
from pydantic import BeforeValidator

from core.ledger.export import Selection, csv_lines, json_lines
from core.validation import CellName, Moment, Strict
from judges.cells import find_cell

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}


def _through_the_day(value: Any) -> Any:
    """`until=2026-03-31` includes that day."""
    if isinstance(value, str) and re.fullmatch(r"[0-8]\d{3}-\d\d-\d\d", value):
        return (date.fromisoformat(value) + timedelta(days=1)).isoformat()
    return value


Until = Annotated[Moment, BeforeValidator(_through_the_day)]


class ExportRequest(Strict):
    cell: CellName | None = None
    since: Moment | None = None
    until: Until | None = None
    format: Literal["jsonl", "csv"] = "jsonl"

    @property
    def selection(self) -> Selection:
        return Selection(find_cell(self.cell).name if self.cell else None, self.since, self.until)

    def lines(self) -> Iterator[str]:
        return json_lines(self.selection) if self.format == "jsonl" else csv_lines(self.selection)

    def download(self) -> StreamingHttpResponse:
        return StreamingHttpResponse(
            self.lines(),
            content_type=f"{MEDIA_TYPES[self.format]}; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="judgecert-history.{self.format}"'},
        )
