"""Reading a surface's live calls, and finding those that belong to one first draft."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from core.sql import one_of
from grants.models import Grant
from grants.outcomes.drafts import Draft, JudgedDraft, as_drafts, shortfalls_of
from judges.cells import CLOCK_SKEW
from judges.models import Call, Cell, Identity, Use

DEEPEST = 20  # Retries of retries. No grant allows a quarter as many.
COLUMNS = ("id", "cell_id", "identity_id", "response_id", "given_id", "retry_of", "at")
# In the words of the partial index on `retry_of`, which a planner uses only if it sees them.
IS_RETRY = RawSQL("NOT (retry_of = '')", [], output_field=BooleanField())


class SurfaceCalls:
    """Each query asks one index and sifts the rows afterwards, so that no planner can prefer to read a whole cell."""

    def __init__(self, surface_id: int) -> None:
        self.cells = set(Cell.objects.filter(surface=surface_id).values_list("id", flat=True))
        self.identities: dict[int, Identity] = {}
        self.grants: dict[int, list[tuple[datetime, datetime | None]]] = defaultdict(list)
        for identity, issued_at, revoked_at in Grant.objects.filter(cell__surface=surface_id).values_list(
            "certificate__candidacy__identity", "issued_at", "revoked_at"
        ):
            self.grants[identity].append((issued_at, revoked_at))

    def read(self, calls: QuerySet[Call]) -> list[JudgedDraft]:
        """Read the live calls among these that are on the surface, in the order of their ids."""
        found = []
        rows = calls.values_list(*COLUMNS, "received_at", "metadata", "scores", "use", "mode")
        for pk, cell, judge, response, given_id, retry_of, at, received_at, metadata, scores, use, mode in rows:
            if mode != "live" or cell not in self.cells:
                continue
            shortfalls = shortfalls_of(self._identity(judge).dimensions, scores) if judge else {}
            call = JudgedDraft(
                *(pk, cell, judge, response, given_id, retry_of, at, received_at.date(), metadata),
                fair=use == Use.EVIDENCE,
                granted=any(_within(grant, at, received_at) for grant in self.grants.get(judge, ())),
                passed=len(scores) - len(shortfalls),
                shortfalls=shortfalls,
            )
            found.append(call)
        return sorted(found, key=lambda call: call.id)

    def first_drafts_behind(self, retries: Iterable[JudgedDraft]) -> list[JudgedDraft]:
        """Follow `retry_of` back to the first drafts. One that has not arrived yet finds its retries when it does."""
        found, asked, named = [], set[str](), {retry.retry_of for retry in retries}
        for _ in range(DEEPEST):
            if not named:
                break
            parents = self.read(Call.objects.filter(one_of("given_id", named)))
            found += [call for call in parents if is_first_draft(call)]
            asked |= named
            named = {call.retry_of for call in parents if call.retry_of} - asked
        return found

    def retried(self, given_ids: Collection[str]) -> set[str]:
        """Say which of these ids a retry names, here or on another surface."""
        return set(_retries_of(given_ids).values_list("retry_of", flat=True))

    def families(self, firsts: Collection[JudgedDraft]) -> Iterator[list[Draft]]:
        """Give each first draft once, with its retries, as all the cells judged them.

        Cells that judge one draft give it one id, or each hold it as evidence.
        """
        named, evidence = defaultdict(list), defaultdict(list)
        for call in self._on_the_same_text(firsts) if len(self.cells) > 1 else ():
            named[call.response_id, call.given_id].append(call)
            if call.fair:
                evidence[call.response_id].append(call)
        groups, seen = [], set[int]()
        for call in firsts:
            if call.id not in seen:
                others = [*evidence[call.response_id]] if call.fair else []
                peers = {one.cell_id: one for one in [*others, *named[call.response_id, call.given_id], call]}
                seen.update(one.id for one in peers.values())
                groups.append(peers)
        children = self._children({call.given_id for peers in groups for call in peers.values()})
        for peers in groups:
            yield as_drafts(peers.values(), _descendants(peers, children))

    def _on_the_same_text(self, firsts: Collection[JudgedDraft]) -> list[JudgedDraft]:
        """Find the first drafts that may be one of these. A stock reply's endless repeats are left unread."""
        named = Call.objects.filter(one_of("given_id", {call.given_id for call in firsts}))
        evidence = Call.objects.filter(one_of("response_id", {call.response_id for call in firsts if call.fair}))
        return [
            call for call in self.read(named) + self.read(evidence.filter(use=Use.EVIDENCE)) if is_first_draft(call)
        ]

    def _children(self, given_ids: set[str]) -> dict[str, list[JudgedDraft]]:
        children: dict[str, list[JudgedDraft]] = {}
        for _ in range(DEEPEST):
            if not given_ids:
                break
            children |= {given_id: [] for given_id in given_ids}
            for retry in (retries := self.read(_retries_of(given_ids))):
                children[retry.retry_of].append(retry)
            given_ids = {retry.given_id for retry in retries} - children.keys()
        return children

    def _identity(self, pk: int) -> Identity:
        if pk not in self.identities:
            self.identities[pk] = Identity.objects.get(pk=pk)
        return self.identities[pk]


def is_first_draft(call: JudgedDraft) -> bool:
    return not call.retry_of and call.identity_id is not None


def _within(grant: tuple[datetime, datetime | None], at: datetime, received_at: datetime) -> bool:
    issued_at, revoked_at = grant
    return received_at >= issued_at and issued_at - CLOCK_SKEW <= at <= (revoked_at or at)


def _retries_of(given_ids: Collection[str]) -> QuerySet[Call]:
    return Call.objects.filter(one_of("retry_of", given_ids), IS_RETRY)


def _descendants(first: Draft, children: dict[str, list[JudgedDraft]]) -> list[JudgedDraft]:
    """List the retries of a first draft by the cells that judged it, nearest first. Others only share an id with it."""
    found: list[JudgedDraft] = []
    asked = named = {call.given_id for call in first.values()}
    while named:
        retries = [retry for one in named for retry in children.get(one, ()) if retry.cell_id in first]
        found += sorted(retries, key=lambda retry: retry.id)
        named = {retry.given_id for retry in retries} - asked
        asked = asked | named
    return found
