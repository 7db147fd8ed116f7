"""Reading a whole file of labels, before any of it is stored."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from certification.imports.columns import LabelColumn, Layout
from certification.imports.matching import Matcher
from certification.imports.options import EVERY_DIMENSION, LabelOptions
from certification.imports.scales import INVALID, ColumnReader
from certification.labels.saving import NewLabel
from certification.rules.truth import Answer
from core import limits
from core.errors import Refusal
from core.prose import near
from judges.contracts.schema import Dimension
from judges.importers.importing import Refused
from judges.importers.rows import Rating, Row, is_blank, lookup, text_at
from judges.importers.tables import Table
from judges.models import Cell
from judges.scales import as_text


class Rated(NamedTuple):
    rater: str  # As the file names them; empty if it does not.
    label: NewLabel
    raw: Any  # The rating as the file has it.


class RowRating(NamedTuple):
    rater: str
    dimension: Dimension
    answer: Answer | Refusal
    note: str
    raw: Any


def read_ratings(table: Table, cell: Cell, layout: Layout, options: LabelOptions, refused: Refused) -> list[Rated]:
    """Read every label, and add the rows that cannot be read to `refused`. A column on another scale stops it all."""
    _check_scale_names(cell, options)
    readers = [
        (one, ColumnReader(one.name, one.dimension, options.scale_for(one.dimension.name))) for one in layout.labels
    ]
    matcher = Matcher(
        table, cell, layout.fields, ignored=[field for field, column in options.maps.items() if not column]
    )
    found, rows = [], iter(table)
    while chunk := list(islice(rows, limits.BATCH_CALLS)):
        for row, response in zip(chunk, matcher.match(chunk), strict=True):
            ratings = [one for column, reader in readers for one in _ratings_in(row, column, reader, layout)]
            try:
                found += _labels(row, ratings, response)
            except Refusal as refusal:
                refused.add(row.line, refusal)
    for _, reader in readers:
        reader.check_scale()
    return found


def _check_scale_names(cell: Cell, options: LabelOptions) -> None:
    names = [dimension.name for dimension in cell.identity.dimensions]
    for name in options.scales.keys() - {EVERY_DIMENSION, *names}:
        raise Refusal("invalid_scale", f"A scale is stated for {name!r}, which is no dimension.{near(name, names)}")


def _ratings_in(row: Row, column: LabelColumn, reader: ColumnReader, layout: Layout) -> Iterator[RowRating]:
    rater, note = (text_at(row.values, layout.fields[f]) if f in layout.fields else "" for f in ("rater", "note"))
    for rating in row.ratings.get(column.name, [Rating(column.name, lookup(row.values, column.name))]):
        if reader.is_rating(rating.value):
            whose = column.rater or rating.rater or rater
            yield RowRating(
                whose, column.dimension, reader.read(rating.value), _storable(rating.note or note), rating.value
            )


def _labels(row: Row, ratings: list[RowRating], response: int | Refusal) -> list[Rated]:
    """Give all of a row's labels, or refuse the row."""
    if row.fault:
        raise Refusal(INVALID, row.fault)
    labels = []
    for rater, dimension, answer, note, raw in ratings:
        if isinstance(response, Refusal):
            raise response
        if isinstance(answer, Refusal):
            raise answer
        labels.append(Rated(rater, NewLabel(response, dimension, answer, note), raw))
    return labels


def _storable(note: Any) -> str:
    text = "" if is_blank(note) else as_text(note)
    return text.encode(errors="replace").decode().replace("\x00", "")[: limits.NOTE_CHARACTERS]
