"""Opening a candidacy, and taking its certificate away. The caller holds the cell's lock."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from certification import signals
from certification.jobs import request_refresh
from certification.labels.spot_checks import void_spot_checks
from certification.models import BridgePick, Candidacy, FrameRow, Outlier
from certification.rules.gate import FIRST_STEP, State
from certification.stats.discrimination import Outcome
from core.accounts.roles import Role
from core.errors import NotFound
from core.ledger.writing import record, record_on_each
from core.loading import load
from judges.cells import cut
from judges.models import Cell, Identity


class Cause(StrEnum):
    """Why a certificate was withdrawn, and so why its grant was revoked."""

    IDENTITY_CHANGED = "identity_changed"
    TERMS_CHANGED = "terms_changed"
    MISMATCHED_CALL = "mismatched_call"
    EVIDENCE_CHANGED = "evidence_changed"
    MONITORING = "monitoring"
    PERSON = "revoked_by_person"
    RESTARTED = "restarted"
    # These two befall only a successor, which has no grant.
    WITHDRAWN = "successor_withdrawn"
    NOT_CUT_OVER = "not_cut_over"


# Evidence from before one of these has been found wanting, under whatever identity it comes back.
CUTTING = (Cause.MONITORING, Cause.PERSON, Cause.RESTARTED)


def candidacies_that_picked(response_id: int) -> QuerySet[Candidacy]:
    """Select the live candidacies with this response in their frame, outliers or bridge. Only they read its labels."""
    picked = Q()
    for picks in (FrameRow, Outlier, BridgePick):
        picked |= Q(Exists(picks.objects.filter(candidacy=OuterRef("pk"), response=response_id)))
    return live_candidacies().filter(picked)


def current_candidacies() -> QuerySet[Candidacy]:
    return Candidacy.objects.filter(current=True)


def live_candidacies() -> QuerySet[Candidacy]:
    """Give the current candidacies, and the successors that are staged beside them."""
    return Candidacy.objects.filter(Q(current=True) | Q(staged=True))


def successor_of(cell: Cell) -> Candidacy | None:
    if cell.staged_identity_id is None:
        return None
    successor = cell.candidacies.select_related("identity").filter(staged=True).first()
    if successor:
        successor.cell = cell
    return successor


def find_candidacy(cell: Cell, *, successor: bool) -> Candidacy:
    if found := successor_of(cell) if successor else candidacy_of(cell):
        return found
    raise NotFound("no_successor", "The cell has no successor. Stage one with `judgecert apply FILE --stage`.")


def candidacy_of(cell: Cell) -> Candidacy:
    [candidacy] = load(Candidacy, 'cell_id = %s AND "current"', cell.pk)
    candidacy.cell = cell
    if candidacy.identity_id == cell.identity.pk:
        candidacy.identity = cell.identity
    return candidacy


def open_candidacy(cell: Cell, because: str, *, actor: str) -> Candidacy:
    return open_candidacies([cell], because, actor=actor)[0]


def open_candidacies(cells: Sequence[Cell], because: str, *, actor: str) -> list[Candidacy]:
    opened = Candidacy.objects.bulk_create(_new_candidacy(cell, because) for cell in cells)
    facts = [
        (one.cell.name, {"candidacy": one.pk, "fingerprint": one.identity.fingerprint, "because": because})
        for one in opened
    ]
    record_on_each("candidacy.opened", facts, actor=actor)
    request_refresh(cell.pk for cell in cells)
    return opened


def _new_candidacy(cell: Cell, because: str) -> Candidacy:
    state, awaits = (State.RETIRED, "") if cell.terms.retired else (State.SOAKING, Role.PRODUCER)
    return Candidacy(
        cell=cell, identity=cell.identity, opened_because=because, state=state, next_step=FIRST_STEP, awaits=awaits
    )


def start_again(cell: Cell, cause: Cause, detail: str, *, actor: str) -> Candidacy:
    """End the current candidacy. The next one needs both approvals again."""
    end_candidacy(cell, cause, detail, actor=actor)
    if cause not in CUTTING:
        return open_candidacy(cell, detail, actor=actor)
    successor = withdraw_successor(cell, cause, detail, actor=actor)
    cut(cell)
    record("cell.cut", actor=actor, subject=cell.name, cause=cause, detail=detail)
    void_spot_checks(cell)  # Under the ledger's lock, as `reopen` is.
    candidacy = open_candidacy(cell, detail, actor=actor)
    if successor:  # Its evidence is cut too. It stays staged, since producers may already be running it.
        fresh = new_successor(cell, successor.identity, successor.staged_terms, detail, staged_by=successor.staged_by)
        stand_beside(fresh, actor=actor)
    return candidacy


def end_candidacy(cell: Cell, cause: Cause, detail: str, *, actor: str) -> None:
    ending = candidacy_of(cell)
    withdraw_certificate(ending, cause, detail, actor=actor)
    ending.current = False
    ending.save(update_fields=["current"])
    ending.grouptally_set.all().delete()


def new_successor(cell: Cell, identity: Identity, terms: dict[str, Any], because: str, *, staged_by: str) -> Candidacy:
    """Make a successor, which `stand_beside` then stages."""
    return Candidacy(
        cell=cell,
        identity=identity,
        current=False,
        staged_terms=terms,
        staged_by=staged_by,
        opened_because=because,
        next_step="Its sample is being drawn.",
    )


def stand_beside(successor: Candidacy, *, actor: str) -> None:
    """Stage a successor, or record its new terms. The cell has no other."""
    cell, identity, resumed = successor.cell, successor.identity, successor.pk is not None
    successor.staged, cell.staged_identity = True, identity
    successor.save()
    cell.save(update_fields=["staged_identity"])
    record(
        "successor.staged",
        actor=actor,
        subject=cell.name,
        candidacy=successor.pk,
        fingerprint=identity.fingerprint,
        order_digest=identity.order_digest,
        identity=identity.document,
        terms=successor.staged_terms,
        resumed=resumed,
    )
    request_refresh([cell.pk])


def withdraw_successor(cell: Cell, cause: Cause, detail: str, *, actor: str) -> Candidacy | None:
    """Take the cell's successor away, if it has one. Its evidence is kept, in case it is staged again."""
    if successor := successor_of(cell):
        withdraw_certificate(successor, cause, detail, actor=actor)
        successor.staged, cell.staged_identity = False, None
        if successor.decided_prefix and successor.decided_prefix["outcome"] == Outcome.PASSED:
            successor.decided_prefix = None  # No settlement reaches it while it is away, so it must be counted again.
        successor.save(update_fields=["staged", "decided_prefix"])
        cell.save(update_fields=["staged_identity"])
        record("successor.withdrawn", actor=actor, subject=cell.name, candidacy=successor.pk, detail=detail)
    return successor


def withdraw_certificate(candidacy: Candidacy, cause: Cause, detail: str, *, actor: str) -> None:
    if candidacy.certificate_id is None:
        return
    cell = candidacy.cell
    record(
        "certificate.withdrawn",
        actor=actor,
        subject=cell.name,
        successor=candidacy.staged,
        candidacy=candidacy.pk,
        certificate=candidacy.certificate_id,
        cause=cause,
        detail=detail,
    )
    candidacy.certificate = None
    candidacy.save(update_fields=["certificate"])
    if not candidacy.staged:  # A successor's certificate has no grant yet.
        signals.certificate_withdrawn.send(Candidacy, cell=cell, cause=cause, detail=detail, actor=actor)
