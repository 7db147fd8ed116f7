"""The worst and best rows under a reading. A wrong column or an inverted scale shows in them at a glance."""

from bisect import insort
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from core.errors import Refusal
from core.prose import shorten
from judges.importers.drafting.dimensions import Scored
from judges.importers.drafting.judging import Judge
from judges.importers.drafting.reading import Reading
from judges.importers.drafting.survey import row_values
from judges.importers.joining import Join
from judges.importers.rows import Row, lookup, text_at
from judges.importers.spellings import read_wrapped_score
from judges.importers.tables import Table
from judges.scales import NumberScale, Score, as_text

SHOWN = 3
CHARACTERS = 300


class Example(NamedTuple):
    line: int
    score: str
    input: str
    output: str
    critique: str
    label: str  # People's, if the file has one.


@dataclass
class Extremes:
    judge: Judge
    dimension: Scored
    # By whether they fail. Each is ranked by how far it is from the pass mark, then by its place in the file.
    _kept: dict[bool, list[tuple[float, int, Example]]] = field(default_factory=lambda: {True: [], False: []})

    @property
    def worst(self) -> list[Example]:
        """The rows that fail by most."""
        return [example for *_, example in self._kept[True]]

    @property
    def best(self) -> list[Example]:
        return [example for *_, example in self._kept[False]]

    def offer(self, reading: Reading, row: Row, values: dict[str, Any]) -> None:
        scale, score = self.dimension.scale, self._score(reading, row, values)
        if score is None:
            return
        rank = -abs(float(score) - scale.mark) if isinstance(scale, NumberScale) else 0
        kept = self._kept[scale.fails(score)]
        if len(kept) < SHOWN or rank < kept[-1][0]:
            insort(kept, (rank, row.line, self._example(reading, row, values, score)))
            del kept[SHOWN:]

    def _score(self, reading: Reading, row: Row, values: dict[str, Any]) -> Score | None:
        scale, result = self.dimension.scale, row.verdicts.get(self.dimension.column)
        model = result.model if result and result.model else text_at(values, reading.fields.get("model", "model"))
        if self.judge.shares_columns and model != self.judge.files_model:
            return None
        raw = result.by_scale.get(scale.type, result.value) if result else lookup(values, self.dimension.column)
        try:
            return None if raw is None else scale.read(read_wrapped_score(raw, scale, reading.choices.decimal))
        except Refusal:  # It can be read in two ways, which the import will say.
            return None

    def _example(self, reading: Reading, row: Row, values: dict[str, Any], score: Score) -> Example:
        def text(column: str | None) -> str:
            return text_at(values, column) if column else ""

        result = row.verdicts.get(self.dimension.column)
        texts = (
            f"{score:g}" if isinstance(score, float) else as_text(score),
            text(reading.fields.get("input")),
            text(reading.fields.get("output") or reading.fields.get("url")),
            text(self.judge.critique) or as_text((result and result.critique) or ""),
            ", ".join(filter(None, map(text, reading.labels.get(self.dimension.name, ())))),
        )
        return Example(row.line, *(shorten(" ".join(one[: 4 * CHARACTERS].split()), CHARACTERS) for one in texts))


def extremes(table: Table, reading: Reading, join: Join | None = None) -> list[Extremes]:
    """Find the worst and best rows on each dimension of each judge, in one pass."""
    found = [Extremes(judge, dimension) for judge in reading.judges for dimension in judge.dimensions]
    for row in table if found else ():
        values = row_values(row, join)
        for one in found:
            one.offer(reading, row, values)
    return found
