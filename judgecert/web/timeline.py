"""One cell's history: who did what and why, with what changed in its identity and terms."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.models import Candidacy
from core.accounts.roles import READERS
from core.models import LedgerEntry, User
from core.prose import listing
from judgecert.audit.history import in_words
from judgecert.web.base import page
from judgecert.web.text_diffs import Edit, edit_of
from judges.cells import cell_at
from judges.contracts.differences import Difference, differences
from judges.contracts.schema import Terms
from judges.models import Cell

ON_THE_CELL_PAGE, A_PAGE = 12, 100
ONE_ACT = timedelta(seconds=3)  # One person's entries this close together are an act and its consequences.
ROUTINE = ("frame.drawn", "bridge.drawn", "monitoring.drawn")
OF_THE_SURFACE = ("labels.held", "labels.attested")
REVISED, STAGED = "cell.revised", "successor.staged"


class Line(NamedTuple):
    sentence: str
    certificate: int | None = None
    edit: Edit | None = None


@dataclass
class Event:
    at: datetime
    actor: str
    lines: list[Line] = field(default_factory=list)
    reasons: set[str] = field(default_factory=set)  # Each consequence of an act repeats its reason.


@page(*READERS)
def timeline_page(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    context = timeline(cell, A_PAGE, request.GET.get("page"))
    return render(request, "cell/timeline.html", {"cell": cell, "timeline": context, "page": context["page"]})


def timeline(cell: Cell, size: int = ON_THE_CELL_PAGE, number: str | None = None) -> dict[str, Any]:
    """Give a page of the cell's events, newest first."""
    about = Q(subject=cell.name) & ~Q(kind__in=ROUTINE) | Q(subject=cell.surface.name, kind__in=OF_THE_SURFACE)
    # Sorted here, so that the planner cannot prefer to walk the whole ledger in order.
    kinds = dict(sorted(LedgerEntry.objects.filter(about).values_list("seq", "kind"), reverse=True))
    some = Paginator(list(kinds), size).get_page(number)
    revisions = [seq for seq, kind in kinds.items() if kind == REVISED]
    bases = {seq: next((r for r in revisions if r < seq), 0) for seq in some if kinds[seq] in (REVISED, STAGED)}
    entries = LedgerEntry.objects.in_bulk([*some, *bases.values()])
    events = _events(cell, [(entries[seq], entries.get(bases.get(seq, 0))) for seq in sorted(some)])
    return {"events": events[::-1], "page": some}


def _events(cell: Cell, entries: Sequence[tuple[LedgerEntry, LedgerEntry | None]]) -> list[Event]:
    events: list[Event] = []
    for entry, base in entries:
        said, data = in_words(entry), _data(entry)
        if not events or events[-1].actor != said["actor"] or entry.at - events[-1].at > ONE_ACT:
            events.append(Event(entry.at, said["actor"]))
        event, sentence = events[-1], said["sentence"]
        if reason := data.get("detail") or data.get("because"):
            sentence = sentence.removesuffix(reason) if reason in event.reasons else sentence
            event.reasons.add(reason)
        identity, terms = _changes(cell, _data(base), data) if base else ([], [])
        if entry.kind == REVISED and base:
            changed = ["the identity"] * bool(identity or not terms) + ["the terms"] * bool(terms)
            sentence = f"Changed {listing(changed)}. {sentence}"
        linked = any(line.certificate == said["certificate"] for line in event.lines)
        event.lines.append(
            Line(
                sentence.strip(),
                None if linked else said["certificate"],
                edit_of([*identity, *terms]) if base else None,
            )
        )
    return events


def _data(entry: LedgerEntry) -> dict[str, Any]:
    return dict(json.loads(entry.text)["data"])


def _changes(cell: Cell, before: dict[str, Any], after: dict[str, Any]) -> tuple[list[Difference], list[Difference]]:
    """Compare two revisions. Terms are filled in, so that one that a later release added is no change."""
    old, new = (Terms.model_validate(one["terms"]).model_dump() for one in (before, after))
    return list(differences(_identity(cell, before), _identity(cell, after))), list(differences(old, new))


def _identity(cell: Cell, revision: dict[str, Any]) -> Any:
    """The history sorts keys, so only the stored identity shows that properties were reordered."""
    stored = cell.identities.filter(fingerprint=revision["fingerprint"]).order_by("id")
    if "order_digest" in revision:  # Older entries lack it, and had one identity for each fingerprint.
        stored = stored.filter(order_digest=revision["order_digest"])
    return stored.values_list("document", flat=True).first() or revision["identity"]


def last_refusal(candidacy: Candidacy) -> dict[str, Any] | None:
    """Find who last asked for a longer soak and why, for as long as that soak is not approved."""
    if candidacy.frozen_at or not candidacy.required_n:
        return None
    refusals = LedgerEntry.objects.filter(subject=candidacy.cell.name, kind="soak.refused")
    own = [entry for entry in refusals if _data(entry)["candidacy"] == candidacy.pk]
    return in_words(max(own, key=attrgetter("seq"))) if own else None
