"""Keeping count of what became of scores, so that none is dropped in silence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import F

from core import limits
from core.prose import shorten
from core.sql import one_of
from judges.models import Cell
from telemetry.models import Score, ScoreCount
from telemetry.outcomes import EXPLANATIONS, Outcome
from telemetry.pairing import Pairing

MOST_STRAYS = 200  # Kinds of score without a cell that are told apart by name, in a day.


class Fate(NamedTuple):
    pairing: Pairing
    outcome: Outcome
    example: str = ""

    @property
    def explanation(self) -> str:
        title, advice = EXPLANATIONS[self.outcome]
        return " ".join(filter(None, [f"{title}.", advice, self.example]))


class Kind(NamedTuple):
    """What a score is counted under."""

    cell: Cell | None
    name: str
    verdict: str
    is_evidence: bool


def write_off(fates: Sequence[Fate]) -> None:
    """Count the scores by their outcomes, and keep nothing of them but their digests."""
    by_outcome, by_kind = defaultdict(list), defaultdict(list)
    for fate in fates:
        score, kind = fate.pairing.score, _kind(fate.pairing)
        by_outcome[fate.outcome].append(score.pk)
        if fate.outcome == Outcome.RECORDED or not (score.counted or fate.outcome == Outcome.DUPLICATE):
            by_kind[kind, fate.outcome, _period_start(kind.cell, score.received_at)].append(fate)
    for outcome, ids in by_outcome.items():
        Score.objects.filter(one_of("id", ids)).update(outcome=outcome, body={})
    for (kind, outcome, since), alike in by_kind.items():
        identity = kind.cell and kind.cell.current_identity_id
        _add(alike, kind._asdict() | {"identity_id": identity, "outcome": outcome, "since": since})


def note_waiting(pairings: Iterable[Pairing]) -> None:
    """Store what each waiting score would be counted under, since an approver must see those too."""
    by_kind = defaultdict(list)
    for one in pairings:
        by_kind[_kind(one), one.has_text].append(one.score.pk)
    for (kind, has_text), ids in by_kind.items():
        Score.objects.filter(one_of("id", ids)).update(**kind._asdict(), has_text=has_text)


def _kind(one: Pairing) -> Kind:
    if one.cell and one.score.token_scope.covers(one.cell.name):
        return Kind(one.cell, one.dimension or "", one.verdict, one.is_evidence)
    return Kind(None, one.name[: limits.NAME_CHARACTERS] if one.name.isprintable() else "", "", False)


def _period_start(cell: Cell | None, received_at: datetime) -> datetime:
    midnight = received_at.replace(hour=0, minute=0, second=0, microsecond=0)
    return cell.cut_at if cell and cell.cut_at and midnight < cell.cut_at <= received_at else midnight


def _add(alike: Sequence[Fate], key: dict[str, Any]) -> None:
    example = shorten(alike[-1].example, 500).replace("\0", "")
    latest = {"example": example, "last_at": max(fate.pairing.score.received_at for fate in alike)}
    if ScoreCount.objects.filter(**key).update(scores=F("scores") + len(alike), **latest):
        return
    strays = ScoreCount.objects.filter(cell=None, since=key["since"])
    if key["name"] and not key["cell"] and strays.count() >= MOST_STRAYS:
        _add(alike, key | {"name": ""})
    else:
        ScoreCount.objects.create(**key, scores=len(alike), **latest)
