"""The labels on a set of responses, loaded once and looked up by response and dimension."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from certification.models import Label
from certification.rules.truth import overturns, resolve
from core.sql import one_of
from judges.contracts.schema import Dimension


class Mark(NamedTuple):
    value: str
    source: str
    reviewer_id: int
    created_at: datetime


class Sheet:
    def __init__(
        self,
        dimensions: Sequence[Dimension],
        responses: Iterable[int],
        key: Callable[[Dimension], str] = attrgetter("name"),
    ) -> None:
        self.dimensions = dimensions
        self.marks: dict[int, dict[str, list[Mark]]] = defaultdict(dict)
        names = {dimension.wording: key(dimension) for dimension in dimensions}
        labels = Label.objects.filter(one_of("response_id", set(responses)), wording__in=names).order_by("id")
        for response, wording, *mark in labels.values_list("response_id", "wording", *Mark._fields):
            self.marks[response].setdefault(names[wording], []).append(Mark(*mark))

    def on(self, response: int, dimension: str) -> list[Mark]:
        return self.marks.get(response, {}).get(dimension, [])

    def all_on(self, response: int) -> list[Mark]:
        return [mark for marks in self.marks.get(response, {}).values() for mark in marks]

    def labels(self, response: int) -> dict[str, str | None]:
        return {dimension.name: resolve(self.on(response, dimension.name)) for dimension in self.dimensions}

    def missing(self, response: int) -> list[str]:
        return [dimension.name for dimension in self.dimensions if not self.on(response, dimension.name)]

    def overturned(self, response: int, flagged: Sequence[str]) -> bool:
        return any(overturns(label, flagged=name in flagged) for name, label in self.labels(response).items())


def labelled_responses(surface_id: int, dimensions: Iterable[Dimension]) -> set[int]:
    labels = Label.objects.filter(surface=surface_id, wording__in=[dimension.wording for dimension in dimensions])
    return set(labels.values_list("response_id", flat=True))
