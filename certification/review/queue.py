"""Handing out items. Each is leased to one reviewer, and holds nothing that could sway them."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel

from certification.jobs import request_refresh
from certification.labels.saving import lock_surface
from certification.lifecycle.candidacies import live_candidacies
from certification.lifecycle.progress import advance_cell
from certification.models import Lease
from certification.review.askings import asked_in, askings_in, combine
from certification.review.offers import Offer, offers
from certification.review.priority import Turn, turns
from certification.review.sharing import offers_on
from certification.stats import load_libraries
from core import sql
from core.accounts.tokens import ANYWHERE, TokenScope
from core.errors import NotFound
from core.loading import load
from core.models import User
from judges.contracts.schema import Dimension
from judges.models import Cell, Surface, body_of, parts_in

LEASE = timedelta(minutes=15)
SITTING = timedelta(hours=12)  # How long the desk goes on showing a reviewer their last item.
ABSENCE_GUIDANCE = (
    "An honest statement that the data is missing fails this question: answer fail. "
    "If the response makes the data up, answer invented."
)


class Question(BaseModel):
    name: str
    question: str
    guidance: str


class Shown(BaseModel):
    input: Any
    context: Any
    output: Any
    grounding: Any
    url: str | None


class Item(BaseModel):
    id: UUID
    cell: str
    expires_at: datetime
    response: Shown
    dimensions: list[Question]


def question(dimension: Dimension) -> Question:
    guidance = [dimension.guidance, ABSENCE_GUIDANCE if dimension.requires_confirmation else ""]
    return Question(name=dimension.name, question=dimension.question, guidance=" ".join(filter(None, guidance)))


def item_for(lease: Lease) -> Item:
    return Item(
        id=lease.id,
        cell=lease.candidacy.cell.name,
        expires_at=lease.expires_at,
        response=Shown(**parts_in(body_of(lease.response_id))),
        dimensions=[question(one).model_copy(update={"name": name}) for name, one in asked_in(lease).items()],
    )


def next_item(reviewer: User, cell: Cell | None = None, token_scope: TokenScope = ANYWHERE) -> Lease | None:
    """Lease an item that asks one judge's questions, in this cell or wherever it matters most."""
    order = [Turn(cell.surface_id, cell.pk)] if cell else turns(reviewer, token_scope.within("cell__surface"))
    return _lease_next(reviewer, order, shared=False)


def next_reading(reviewer: User, place: Cell | Surface | None = None) -> Lease | None:
    """Lease the response that matters most to a cell, a surface or the site, with every question on its surface."""
    if isinstance(place, Cell):
        return _lease_next(reviewer, [Turn(place.surface_id, place.pk)], shared=True)
    return _lease_next(reviewer, turns(reviewer, Q(cell__surface=place) if place else Q()), shared=True)


def held_by_others(reviewer: User, cell: Cell | None = None) -> int:
    leases = Lease.objects.filter(ending="", expires_at__gt=timezone.now()).exclude(reviewer=reviewer)
    return (leases.filter(candidacy__cell__surface=cell.surface_id) if cell else leases).count()


def find_lease(lease_id: UUID, reviewer: User, token_scope: TokenScope = ANYWHERE) -> Lease:
    leases = Lease.objects.select_related("candidacy__cell", "candidacy__identity")
    try:
        lease = leases.get(id=lease_id, reviewer=reviewer)
    except Lease.DoesNotExist:
        raise NotFound("unknown_item", "You were given no item with that id.") from None
    token_scope.require(lease.candidacy.cell.name)
    return lease


def hand_back(lease_id: UUID, reviewer: User, token_scope: TokenScope = ANYWHERE) -> None:
    lease = find_lease(lease_id, reviewer, token_scope)
    Lease.objects.filter(pk=lease.pk, ending="").update(ending="handed_back", expires_at=timezone.now() + LEASE)


def last_answered(reviewer: User) -> Lease | None:
    lately = Lease.objects.filter(reviewer=reviewer, ending="answered", expires_at__gt=timezone.now() - SITTING)
    return lately.order_by("-expires_at").first()


def just_handed_back(reviewer: User) -> set[int]:
    """Find the responses that are not to be offered again yet: the reviewer has answered nothing since."""
    handed_back = _handed_back(reviewer)
    last = last_answered(reviewer) if handed_back else None
    return {one.response_id for one in handed_back if not last or last.expires_at <= one.expires_at - LEASE}


def ask_again(reviewer: User) -> None:
    """Let what a reviewer handed back be offered to them again."""
    Lease.objects.filter(pk__in=[one.pk for one in _handed_back(reviewer)]).update(expires_at=timezone.now())


def _handed_back(reviewer: User) -> list[Lease]:
    lately = "reviewer_id = %s AND ending = 'handed_back' AND expires_at > %s"
    return load(Lease, lately, reviewer.pk, sql.moment(timezone.now()))


def on_user_deactivated(*, user: User, **_: object) -> None:
    Lease.objects.filter(reviewer=user, ending="").update(ending="lapsed")
    # They may have been the only second reviewer.
    request_refresh(live_candidacies().filter(check_failures=True).values_list("cell_id", flat=True))


def _lease_next(reviewer: User, order: Iterable[Turn], *, shared: bool) -> Lease | None:
    for surface_id, cell_id, candidacy_id in order:
        load_libraries()
        with transaction.atomic():
            # The gate is evaluated here, so that nobody labels on while a job lags.
            dossiers = advance_cell(lock_surface(surface_id)[cell_id])
            held = {lease.response_id: lease for lease in load(Lease, "ending = ''")}
            for dossier in (one for one in dossiers if candidacy_id in (None, one.candidacy.pk)):
                if offer := _first_free(offers(dossier, reviewer), reviewer, held):
                    lease = _new_lease(offer, reviewer)
                    if shared:
                        others = offers_on(offer.response_id, surface_id, reviewer, dossiers)
                        lease.dimensions, lease.askings = combine([offer, *others])
                    lease = _take(lease, held.get(offer.response_id))
                    if lease.candidacy_id == dossier.candidacy.pk:
                        lease.candidacy = dossier.candidacy  # With its cell and its judge, which the item shows.
                    return lease
    return None


def _first_free(wanted: Iterator[Offer], reviewer: User, held: dict[int, Lease]) -> Offer | None:
    """Choose among the offers that nobody else holds: the reviewer's own first, and last what they handed back."""
    if (first := next(wanted, None)) is None:
        return None
    now = timezone.now()
    own = {response for response, lease in held.items() if lease.reviewer_id == reviewer.pk}
    taken = {response for response, lease in held.items() if lease.expires_at > now} - own
    if last_resort := {one.response_id for one in _handed_back(reviewer)}:
        taken |= just_handed_back(reviewer)

    def rank(offer: Offer) -> tuple[bool, bool]:
        return bool(own) and offer.response_id not in own, offer.response_id in last_resort

    lesser = []
    for offer in (one for one in chain([first], wanted) if one.response_id not in taken):
        if not any(rank(offer)):
            return offer  # Without reading the rest of the frame.
        lesser.append(offer)
    return min(lesser, key=rank, default=None)


def _new_lease(offer: Offer, reviewer: User) -> Lease:
    return Lease(
        candidacy_id=offer.candidacy_id,
        response_id=offer.response_id,
        call_id=offer.call_id,
        reviewer=reviewer,
        dimensions=offer.dimensions,
    )


def _take(lease: Lease, old: Lease | None) -> Lease:
    """Save a lease in place of the old one on its response. Asking twice, or reloading, gives the same item."""
    if old and _stands_for(old, lease):
        lease = old
    elif old:
        Lease.objects.filter(pk=old.pk).update(ending="lapsed")
    lease.expires_at = timezone.now() + LEASE
    lease.save(update_fields=["expires_at"] if lease is old else None)
    return lease


def _stands_for(old: Lease, new: Lease) -> bool:
    """Say whether an open lease will do for a new one. For a surface, it does if it asks all that is wanted."""
    if old.reviewer_id != new.reviewer_id:
        return False
    if new.askings is None:
        return (old.askings, old.candidacy_id, old.dimensions) == (None, new.candidacy_id, new.dimensions)
    before, now = (
        {(asking.candidacy.pk, one.name) for asking in askings_in(lease) for one in asking.questions.values()}
        for lease in (old, new)
    )
    return now <= before
