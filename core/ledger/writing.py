"""Appending to the ledger, inside the transaction that makes the change."""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from core import sql
from core.canonical import compact, timestamp
from core.ledger import chain
from core.locks import Lock, hold
from core.models import LedgerEntry

SYSTEM = "(system)"  # No user's name can start with a bracket.
COLUMNS = ("seq", "at", "kind", "subject", "text", "hash")


def tip() -> tuple[int, str]:
    """The last entry's number and hash."""
    return LedgerEntry.objects.order_by("-seq").values_list("seq", "hash").first() or (0, chain.GENESIS)


def record(kind: str, /, *, actor: str, subject: str = "", **data: Any) -> None:
    """`subject` is a cell's name, a surface's for what its cells share, or empty for the whole site."""
    record_each(kind, [data], actor=actor, subject=subject)


def record_each(kind: str, facts: Iterable[dict[str, Any]], *, actor: str, subject: str) -> None:
    record_on_each(kind, ((subject, data) for data in facts), actor=actor)


def record_on_each(kind: str, facts: Iterable[tuple[str, dict[str, Any]]], *, actor: str) -> None:
    """Each of the `facts` comes with its subject."""
    hold(Lock.LEDGER)
    seq, head = tip()
    now = timezone.now()
    entries, at, stamp = [], sql.moment(now), timestamp(now)
    for subject, data in facts:
        seq += 1
        text = compact({"seq": seq, "at": stamp, "kind": kind, "actor": actor, "subject": subject, "data": data})
        head = chain.link(head, chain.content_digest(text))
        entries.append((seq, at, kind, subject, text, head))
    if entries:
        sql.insert(LedgerEntry._meta.db_table, COLUMNS, entries, many=len(entries) > 1)
