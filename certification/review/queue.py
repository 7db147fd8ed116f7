"""Handing out items. Each is leased to one reviewer, and holds nothing that could sway them."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from pydantic import BaseModel

from certification.jobs import request_refresh
from certification.labels.saving import lock_surface
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import live_candidacies
from certification.lifecycle.progress import advance_cell
from certification.models import Candidacy, Lease
from certification.review.offers import IN_REVIEW, Offer, offers
from core.accounts.tokens import ANYWHERE, TokenScope
from core.errors import NotFound
from core.models import User
from judges.contracts.schema import Dimension
from judges.models import Cell

LEASE = timedelta(minutes=15)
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


def asked_in(lease: Lease) -> list[Dimension]:
    return [dimension for dimension in lease.candidacy.identity.dimensions if dimension.name in lease.dimensions]


def item_for(lease: Lease) -> Item:
    return Item(
        id=lease.id,
        cell=lease.candidacy.cell.name,
        expires_at=lease.expires_at,
        response=Shown(**lease.response.parts),
        dimensions=[question(dimension) for dimension in asked_in(lease)],
    )


def in_review() -> QuerySet[Candidacy]:
    """Oldest first: cells that owe spot checks, then one cell's review before the next is begun."""
    owes = Exists(owed_checks().filter(cell=OuterRef("cell")))
    return live_candidacies().filter(Q(state__in=IN_REVIEW) | owes).order_by(~owes, "frozen_at")


def next_item(reviewer: User, cell: Cell | None = None, token_scope: TokenScope = ANYWHERE) -> Lease | None:
    waiting = in_review().filter(token_scope.within("cell__surface")).values_list("cell__surface_id", "cell_id")
    places = [(cell.surface_id, cell.pk)] if cell else list(dict.fromkeys(waiting))
    for surface_id, cell_id in places:
        with transaction.atomic():
            # The gate is evaluated here, so that nobody labels on while a job lags.
            for dossier in advance_cell(lock_surface(surface_id)[cell_id]):
                if lease := _lease_one(dossier.candidacy, offers(dossier, reviewer), reviewer):
                    return lease
    return None


def held_by_others(reviewer: User, cell: Cell | None = None) -> int:
    leases = Lease.objects.filter(ending="", expires_at__gt=timezone.now()).exclude(reviewer=reviewer)
    return (leases.filter(candidacy__cell__surface=cell.surface_id) if cell else leases).count()


def find_lease(lease_id: UUID, reviewer: User) -> Lease:
    lease = Lease.objects.select_related("candidacy__cell__surface").filter(id=lease_id, reviewer=reviewer).first()
    if lease is None:
        raise NotFound("unknown_item", "You were given no item with that id.")
    return lease


def hand_back(lease_id: UUID, reviewer: User) -> None:
    lease = find_lease(lease_id, reviewer)
    Lease.objects.filter(pk=lease.pk, ending="").update(ending="handed_back", expires_at=timezone.now() + LEASE)


def on_user_deactivated(*, user: User, **_: object) -> None:
    Lease.objects.filter(reviewer=user, ending="").update(ending="lapsed")
    # They may have been the only second reviewer.
    request_refresh(live_candidacies().filter(check_failures=True).values_list("cell_id", flat=True))


def _lease_one(candidacy: Candidacy, wanted: list[Offer], reviewer: User) -> Lease | None:
    if not wanted:
        return None
    now = timezone.now()
    held = {lease.response_id: lease for lease in Lease.objects.filter(ending="")}
    own = {response for response, lease in held.items() if lease.reviewer_id == reviewer.pk}
    taken = {response for response, lease in held.items() if lease.expires_at > now} - own
    handed_back = Lease.objects.filter(reviewer=reviewer, ending="handed_back", expires_at__gt=now)
    last_resort = set(handed_back.values_list("response_id", flat=True))

    free = [offer for offer in wanted if offer.response_id not in taken]
    if not free:
        return None
    offer = min(free, key=lambda offer: (offer.response_id not in own, offer.response_id in last_resort))
    asked_for = offer.drawn_for or candidacy.pk
    lease = Lease(candidacy_id=asked_for, response_id=offer.response_id, call_id=offer.call_id, reviewer=reviewer)
    if old := held.get(offer.response_id):
        if offer.response_id in own and (old.candidacy_id, old.dimensions) == (asked_for, offer.dimensions):
            lease = old  # Asking twice, or reloading the page, gives the same item.
        else:
            Lease.objects.filter(pk=old.pk).update(ending="lapsed")
    lease.dimensions, lease.expires_at = offer.dimensions, now + LEASE
    lease.save()
    return lease
