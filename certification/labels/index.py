"""The labels on a set of responses, loaded once and looked up by response and dimension. Held ones are left out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet, Subquery
from django.db.models.expressions import RawSQL

from certification.models import Candidacy, Certificate, Label, SetAside
from certification.rules.truth import Answer, Source, failed_by_people, is_unchecked_failure, overturns, resolve
from core import sql
from judges.contracts.schema import Dimension


class StoredLabel(NamedTuple):
    value: str
    source: str
    reviewer: int
    created_at: datetime
    id: int


def counting_labels(signed: Candidacy | None = None) -> QuerySet[Label]:
    """Select the labels that are neither held nor set aside. A standing certificate keeps the held ones in it."""
    return _counting(*_signature_of(signed))


def _signature_of(signed: Candidacy | None) -> tuple[int | None, int]:
    return (signed.certificate_id, signed.holds_through_entry) if signed and signed.certificate_id else (None, 0)


def _counting(certificate_id: int | None, holds_through_entry: int) -> QuerySet[Label]:
    counts = Q(imported__held_at_entry=None)
    if certificate_id:
        signature = Certificate.objects.filter(pk=certificate_id).values("issued_at")
        counts |= Q(imported__held_at_entry__gt=holds_through_entry, created_at__lte=Subquery(signature))
    return Label.objects.filter(counts, imported__set_aside=None)


@lru_cache(maxsize=1024)
def _counting_as_sql(certificate_id: int | None, holds_through_entry: int) -> tuple[str, tuple[Any, ...]]:
    """Build the query once, since that takes longer than running it. It ends in its WHERE clause."""
    labels = _counting(certificate_id, holds_through_entry)
    return labels.values_list("response_id", "question_digest", *StoredLabel._fields).query.sql_with_params()


class LabelIndex:
    def __init__(
        self,
        dimensions: Sequence[Dimension],
        responses: Iterable[int] | RawSQL,
        key: Callable[[Dimension], str] = attrgetter("name"),
        *,
        signed: Candidacy | None = None,
    ) -> None:
        """`responses` are ids, or a filter on `response_id`."""
        self.dimensions = dimensions
        self.by_response: dict[int, dict[str, list[StoredLabel]]] = defaultdict(dict)
        names = {dimension.question_digest: key(dimension) for dimension in dimensions}
        which = responses if isinstance(responses, RawSQL) else sql.one_of("response_id", set(responses))
        (counting, values), (asked, digests) = _counting_as_sql(*_signature_of(signed)), sql.among(names)
        query = f"{counting} AND {which.sql} AND wording {asked} ORDER BY certification_label.id"
        for response, question, value, source, reviewer, at, id in sql.run(query, [*values, *which.params, digests]):
            label = StoredLabel(value, source, reviewer, sql.read_moment(at), id)
            self.by_response[response].setdefault(names[question], []).append(label)

    def on(self, response: int, dimension: str) -> list[StoredLabel]:
        return self.by_response.get(response, {}).get(dimension, [])

    def all_on(self, response: int) -> list[StoredLabel]:
        return [one for given in self.by_response.get(response, {}).values() for one in given]

    def imported_responses(self) -> set[int]:
        return {pk for pk in self.by_response if any(one.source == Source.IMPORT for one in self.all_on(pk))}

    def resolved(self, response: int) -> dict[str, str | None]:
        return {dimension.name: resolve(self.on(response, dimension.name)) for dimension in self.dimensions}

    def missing(self, response: int) -> list[str]:
        return [dimension.name for dimension in self.dimensions if not self.on(response, dimension.name)]

    def not_by(self, response: int, reviewer_id: int) -> list[str]:
        """List the dimensions that this reviewer has not labelled on the response."""
        return [
            d.name for d in self.dimensions if all(one.reviewer != reviewer_id for one in self.on(response, d.name))
        ]

    def unchecked(self, response: int) -> list[str]:
        """List the dimensions on which one person alone has failed the response."""
        return [d.name for d in self.dimensions if is_unchecked_failure(self.on(response, d.name))]

    def closed_as_errors(self, response: int) -> set[str]:
        """Name the dimensions whose dispute was closed with no label agreed. They count against every judge."""
        rulings = {
            name: one.value
            for name, given in self.by_response.get(response, {}).items()
            for one in given
            if one.source == Source.SETTLEMENT
        }
        return {name for name, value in rulings.items() if value == Answer.UNSURE}

    def first_answer_reversed(self, response: int) -> bool:
        """Say whether a pass was later settled as a failure, or a failure as a pass."""
        return any(
            {failed_by_people(resolve(given[:1])), failed_by_people(resolve(given))} == {True, False}
            for given in self.by_response.get(response, {}).values()
        )

    def overturned(self, response: int, flagged: Sequence[str]) -> bool:
        return any(overturns(label, flagged=name in flagged) for name, label in self.resolved(response).items())


def labelled_responses(surface_id: int, dimensions: Iterable[Dimension]) -> set[int]:
    labels = counting_labels().filter(
        surface=surface_id, question_digest__in=[dimension.question_digest for dimension in dimensions]
    )
    return set(labels.values_list("response_id", flat=True))


def outvoted_labels(surface_id: int, dimension: Dimension) -> dict[int, list[StoredLabel]]:
    labels = Label.objects.filter(
        surface=surface_id, question_digest=dimension.question_digest, imported__set_aside=SetAside.OUTVOTED
    )
    found = defaultdict(list)
    for response, *label in labels.values_list("response_id", *StoredLabel._fields):
        found[response].append(StoredLabel(*label))
    return found
