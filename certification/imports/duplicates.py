"""Leaving out the labels that a reviewer has already given, so that importing twice adds nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from certification.labels.saving import NewLabel
from certification.models import Label, SetAside
from core.models import User
from core.sql import one_of


class VoteKey(NamedTuple):
    reviewer: int
    question_digest: str
    response: int
    value: str


class Vote(NamedTuple):
    reviewer: User
    label: NewLabel

    @property
    def question(self) -> tuple[int, str]:
        return self.label.response_id, self.label.dimension.question_digest

    @property
    def key(self) -> VoteKey:
        return VoteKey(self.reviewer.pk, self.label.dimension.question_digest, self.label.response_id, self.label.value)


class Unrecorded(NamedTuple):
    labels: list[Vote]
    counting: set[VoteKey]  # The earlier labels on these responses that count.
    held_repeats: set[tuple[int, int]]  # The held labels that were repeated: their LabelImport and their id.


class _Earlier(NamedTuple):
    counting: set[VoteKey]
    held: dict[VoteKey, tuple[int, int]]
    unknown: set[VoteKey]  # The votes that are held, or were never given.

    def renewed(self) -> set[VoteKey]:
        fresh = {key[:2] for key in self.unknown - self.held.keys()}
        return {key for key in self.held if key[:2] in fresh}


def renewed_by(batch: Sequence[Vote]) -> set[VoteKey]:
    """Find the held labels that a batch gives afresh: those whose reviewer has something new on their question.

    Otherwise the right file, after the wrong one, would count only where it differs from the judge.
    """
    return _earlier(batch).renewed()


def unrecorded(votes: Sequence[Vote], renewed: set[VoteKey] | None = None) -> Unrecorded:
    """Find the labels that are new. A held one is a duplicate unless it is `renewed`, by default by these votes."""
    earlier, given = _earlier(votes), dict[VoteKey, Vote]()
    for vote in votes:
        given.setdefault(vote.key, vote)
    repeated = (given.keys() & earlier.held.keys()) - (earlier.renewed() if renewed is None else renewed)
    return Unrecorded(
        labels=[vote for key, vote in given.items() if key in earlier.unknown and key not in repeated],
        counting=earlier.counting,
        held_repeats={earlier.held[key] for key in repeated},
    )


def _earlier(votes: Sequence[Vote]) -> _Earlier:
    labels = Label.objects.filter(one_of("response_id", {vote.label.response_id for vote in votes})).order_by("id")
    counting, outvoted, held = set(), set(), {}
    for pk, source, held_at, set_aside, *rest in labels.values_list(
        "id", "imported__label_import", "imported__held_at_entry", "imported__set_aside", *VoteKey._fields
    ):
        key = VoteKey(*rest)
        if set_aside == SetAside.OUTVOTED:
            outvoted.add(key)
        elif held_at and not set_aside:
            held[key] = source, pk
        elif not set_aside:
            counting.add(key)
    return _Earlier(counting, held, {vote.key for vote in votes} - counting - outvoted)
