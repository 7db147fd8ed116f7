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


def unrecorded(votes: Sequence[Vote]) -> Unrecorded:
    """Find the labels that are new.

    A held label is a duplicate only where its reviewer has nothing new on its question. Otherwise the right file,
    after the wrong one, would count only where it differs from the judge.
    """
    earlier = Label.objects.filter(one_of("response_id", {vote.label.response_id for vote in votes})).order_by("id")
    counting, outvoted, held = set(), set(), {}
    for pk, source, held_at, set_aside, *rest in earlier.values_list(
        "id", "imported__label_import", "imported__held_at_entry", "imported__set_aside", *VoteKey._fields
    ):
        key = VoteKey(*rest)
        if set_aside == SetAside.OUTVOTED:
            outvoted.add(key)
        elif held_at and not set_aside:
            held[key] = source, pk
        elif not set_aside:
            counting.add(key)
    given: dict[VoteKey, Vote] = {}
    for vote in votes:
        given.setdefault(vote.key, vote)
    unknown = given.keys() - counting - outvoted
    fresh = {key[:2] for key in unknown - held.keys()}
    return Unrecorded(
        labels=[vote for key, vote in given.items() if key in unknown and key[:2] in fresh],
        counting=counting,
        held_repeats={held[key] for key in given.keys() & held.keys() if key[:2] not in fresh},
    )
