"""Taking in one request's spans or events. Whatever it acknowledges is in the database."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from core import jobs
from core.accounts.tokens import TokenScope
from core.canonical import compact, digest
from core.locks import Lock, hold
from core.sql import one_of
from telemetry import expiry
from telemetry.models import Score, Text
from telemetry.outcomes import KEPT, UNRELATED
from telemetry.pairing import Directory
from telemetry.parts import parts_of
from telemetry.records import Event
from telemetry.settling import gather, settle
from telemetry.sizing import LEAST_BYTES, require_room

P = TypeVar("P", Score, Text)

CHUNK = 1000  # Parts to a transaction. A request that fails midway can be sent again, since repeats add nothing.
MOST_MESSAGES = 5


@dataclass
class Receipt:
    rejected: set[int] = field(default_factory=set)  # The spans or log records, by their place in the request.
    messages: Counter[str] = field(default_factory=Counter)

    @property
    def message(self) -> str:
        return "\n".join(message for message, _ in self.messages.most_common(MOST_MESSAGES))


class Intake:
    """One request, from one sender."""

    def __init__(self, sender: str, token_scope: TokenScope) -> None:
        self.sender, self.token_scope, self.receipt = sender, token_scope, Receipt()
        self.places: dict[str, int] = {}  # The record that each part came in, by the part's digest.
        self.sizes: dict[str, int] = {}

    def receive(self, records: Iterable[Event]) -> Receipt:
        # Scores first: one may be the only sign that a span is related.
        parts = sorted(self._parts(records), key=lambda part: isinstance(part, Text))
        for start in range(0, len(parts), CHUNK):
            self._take(parts[start : start + CHUNK])
        if parts:
            expiry.make_room(self.sender)
        return self.receipt

    def _parts(self, records: Iterable[Event]) -> list[Score | Text]:
        found, total = {}, 0
        for place, record in enumerate(records):
            total += LEAST_BYTES
            for part in parts_of(record):
                part.sender, part.surfaces = self.sender, self.token_scope.surfaces
                text = compact([part.sender, part.surfaces, sorted(part.keys), part.body])
                # Two results that name no response are not thereby the same one.
                part.digest = digest("part", text if part.keys else f"{text}{record.id}{place}")
                found[part.digest], self.places[part.digest] = part, place
                self.sizes[part.digest] = max(len(text.encode()), LEAST_BYTES)
                total += self.sizes[part.digest]
                require_room(total)
            require_room(total)
        return list(found.values())

    @transaction.atomic
    def _take(self, parts: Sequence[Score | Text]) -> None:
        hold(Lock.TELEMETRY)
        directory, now = Directory(), timezone.now()
        for part in parts:
            part.received_at = now
        scores = self._store(_unseen_scores([part for part in parts if isinstance(part, Score)]))
        texts = _unseen_texts([part for part in parts if isinstance(part, Text)])
        pairings = gather(scores, texts, directory)
        wanted = {text.digest for one in pairings if one.cell and one.score.body["by_judge"] for text in one.texts}
        kept = self._store([text for text in texts if text.digest in wanted or self._is_related(text, directory)])

        settled = settle(pairings)
        self.receipt.messages.update(settled.warnings)
        for fate in settled.fates:
            if fate.outcome not in (*KEPT, *UNRELATED) and fate.pairing.score.sender == self.sender:
                self.receipt.messages[fate.explanation] += 1
                self._reject(fate.pairing.score)
        if scores or kept:
            jobs.schedule(expiry.EXPIRE, [0])

    def _is_related(self, text: Text, directory: Directory) -> bool:
        """Say whether to keep a text that no score has asked for yet."""
        named = (text.body["resource"] | text.body["fields"]).get("cell")
        if isinstance(named, str) and not self.token_scope.covers(named):
            self.receipt.messages[f"This token does not cover the cell {named[:260]!r}."] += 1
            self._reject(text)
            return False
        return bool(text.body["is_marked"] or text.body["resource"]) or text.body["service"] in directory.services

    def _reject(self, part: Score | Text) -> None:
        if part.digest in self.places:  # Otherwise it came in an earlier request.
            self.receipt.rejected.add(self.places[part.digest])

    def _store(self, parts: list[P]) -> list[P]:
        if not parts:
            return []
        rows = type(parts[0]).objects
        position = rows.filter(sender=self.sender).aggregate(last=Max("position"))["last"] or 0
        for part in parts:
            part.position = position = position + self.sizes[part.digest]
        return rows.bulk_create(parts)


def _unseen_scores(scores: list[Score]) -> list[Score]:
    """Leave out those that are waiting or kept. One that was lost gets another chance, but is not counted twice."""
    seen = Score.objects.filter(one_of("digest", [score.digest for score in scores]))
    outcomes = dict(seen.values_list("digest", "outcome")) if scores else {}
    again = {key for key, outcome in outcomes.items() if outcome and outcome not in KEPT}
    if again:
        Score.objects.filter(one_of("digest", again)).delete()
    for score in scores:
        score.counted = score.digest in again
    return [score for score in scores if score.counted or score.digest not in outcomes]


def _unseen_texts(texts: list[Text]) -> list[Text]:
    rows = Text.objects.filter(one_of("digest", [text.digest for text in texts]))
    seen = set(rows.values_list("digest", flat=True)) if texts else set()
    return [text for text in texts if text.digest not in seen]
