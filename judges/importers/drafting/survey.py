"""One pass over a whole table, noting what each column holds. A rare verdict may be on the last row."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from core.errors import Refusal
from core.validation import load_json
from judges.importers.rows import flattened, is_blank
from judges.importers.spellings import is_nothing, plain_number
from judges.importers.tables import MOST_COLUMNS, Table
from judges.scales import as_text

LONGEST_SCORE = 40
MOST_VALUES = 500


@dataclass
class Column:
    filled: int = 0
    objects: int = 0
    values: Counter[str] = field(default_factory=Counter)  # Only those short enough to be a score.
    models: Counter[str] = field(default_factory=Counter)  # The graders that a tool names for it.
    by_code: bool = False

    def note(self, value: Any) -> None:
        text = as_text(value).strip()
        if len(text) <= LONGEST_SCORE and is_nothing(text) and text != "none":  # That one may be a label.
            return
        self.filled += 1
        self.objects += text.startswith("{")
        if len(text) > LONGEST_SCORE or isinstance(value, dict | list):
            return
        if text in self.values or len(self.values) < MOST_VALUES:
            self.values[text] += 1
        elif (number := plain_number(text)) is not None:
            self.values[f"{number:.2g}"] += 1  # Near enough to show the range.

    @property
    def commonest(self) -> str | None:
        return self.values.most_common(1)[0][0] if self.values else None


def survey(table: Table) -> dict[str, Column]:
    columns = defaultdict(Column, {name: Column() for name in table.columns})
    for row in table:
        for name, value in flattened(_with_scores_opened(row.values)):
            verdict = row.verdicts.get(name)
            if is_blank(value) or (verdict and verdict.failed) or (name not in columns and len(columns) > MOST_COLUMNS):
                continue
            columns[name].note(value)
            if verdict:
                columns[name].by_code = verdict.by_code
                columns[name].models.update([verdict.model] if verdict.model else [])
    return dict(columns)


def _with_scores_opened(values: dict[str, Any]) -> dict[str, Any]:
    """A CSV may hold all of a call's scores in one cell, as JSON."""
    try:
        return values | {"scores": load_json(values["scores"])} if isinstance(values.get("scores"), str) else values
    except Refusal:
        return values
