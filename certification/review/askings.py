"""Which judges an item asks about, and what it calls their questions."""

from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple, TypedDict

from django.db.models import QuerySet

from certification.models import Candidacy, Lease
from certification.review.offers import Offer
from judges.contracts.schema import Dimension


class Asking(NamedTuple):
    """One judge's part in an item."""

    candidacy: Candidacy
    call_id: int
    questions: dict[str, Dimension]  # By their names in the item.


class StoredAsking(TypedDict):
    candidacy: int
    call: int
    names: dict[str, str]  # From a question's name in the item to its dimension's.


def askings_in(lease: Lease) -> list[Asking]:
    """List the judges that an item asks about, starting with the one that it was queued for."""
    if lease.askings is None:
        asked = {one.name: one for one in lease.candidacy.identity.dimensions if one.name in lease.dimensions}
        return [Asking(lease.candidacy, lease.call_id, asked)]
    candidacies, found = _candidacies().in_bulk([one["candidacy"] for one in lease.askings]), []
    for one in lease.askings:
        candidacy = candidacies[one["candidacy"]]
        dimensions = {dimension.name: dimension for dimension in candidacy.identity.dimensions}
        found.append(Asking(candidacy, one["call"], {name: dimensions[own] for name, own in one["names"].items()}))
    return found


def asked_in(lease: Lease) -> dict[str, Dimension]:
    """Give an item's questions by name, in the order that they are shown."""
    questions = {name: one for asking in askings_in(lease) for name, one in asking.questions.items()}
    return {name: questions[name] for name in lease.dimensions} if lease.askings else questions


def combine(offers: Iterable[Offer]) -> tuple[list[str], list[StoredAsking]]:
    """Make one item of the offers on a response: its questions' names, and each judge's part in it."""
    calls: dict[int, int] = {}
    wanted: set[tuple[int, str]] = set()
    for offer in offers:
        calls.setdefault(offer.candidacy_id, offer.call_id)
        wanted.update((offer.candidacy_id, name) for name in offer.dimensions)
    # By cell, so that the questions keep their places from one item to the next.
    asked = [
        (candidacy.pk, dimension)
        for candidacy in _candidacies().filter(pk__in=calls).order_by("cell__name", "id")
        for dimension in candidacy.identity.dimensions
        if (candidacy.pk, dimension.name) in wanted
    ]
    names = _unique_names([dimension for _, dimension in asked])
    askings = {pk: StoredAsking(candidacy=pk, call=call, names={}) for pk, call in calls.items()}
    for pk, dimension in asked:
        askings[pk]["names"][names[dimension.question_digest]] = dimension.name
    return list(names.values()), list(askings.values())


def _unique_names(dimensions: list[Dimension]) -> dict[str, str]:
    """Name each question once, by its digest. A second of the same name gets a number that no dimension has."""
    own, names = {dimension.name for dimension in dimensions}, dict[str, str]()
    for dimension in dimensions:
        numbered = (name for number in count(2) if (name := f"{dimension.name}-{number}") not in own)
        free = (name for name in chain([dimension.name], numbered) if name not in names.values())
        names.setdefault(dimension.question_digest, next(free))
    return names


def _candidacies() -> QuerySet[Candidacy]:
    evidence = ("decided_prefix", "tally", "approved_tally", "report", "insights")
    return Candidacy.objects.select_related("identity", "cell").defer(*evidence)
