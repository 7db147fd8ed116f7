"""Opening a candidacy, and taking its certificate away. The caller holds the cell's lock."""

from enum import StrEnum

from django.db.models import QuerySet

from certification import signals
from certification.jobs import request_refresh
from certification.labels.spot_checks import void_spot_checks
from certification.models import Candidacy
from certification.rules.gate import FIRST_STEP, State
from core.accounts.roles import Role
from core.ledger.writing import record
from judges.cells import cut
from judges.models import Cell


class Cause(StrEnum):
    """Why a certificate was withdrawn, and so why its grant was revoked."""

    IDENTITY_CHANGED = "identity_changed"
    TERMS_CHANGED = "terms_changed"
    MISMATCHED_CALL = "mismatched_call"
    EVIDENCE_CHANGED = "evidence_changed"
    MONITORING = "monitoring"
    PERSON = "revoked_by_person"
    RESTARTED = "restarted"


# Evidence from before one of these has been found wanting, under whatever identity it comes back.
CUTTING = (Cause.MONITORING, Cause.PERSON, Cause.RESTARTED)


def current_candidacies() -> QuerySet[Candidacy]:
    return Candidacy.objects.filter(current=True)


def candidacy_of(cell: Cell) -> Candidacy:
    candidacy = current_candidacies().get(cell=cell)
    candidacy.cell = cell
    if candidacy.identity_id == cell.identity.pk:
        candidacy.identity = cell.identity
    return candidacy


def open_candidacy(cell: Cell, because: str, *, actor: str) -> Candidacy:
    candidacy = Candidacy.objects.create(
        cell=cell,
        identity=cell.identity,
        opened_because=because,
        state=State.RETIRED if cell.terms.retired else State.SOAKING,
        next_step=FIRST_STEP,
        awaits="" if cell.terms.retired else Role.PRODUCER,
    )
    record(
        "candidacy.opened",
        actor=actor,
        subject=cell.name,
        candidacy=candidacy.pk,
        fingerprint=cell.identity.fingerprint,
        because=because,
    )
    request_refresh([cell.pk])
    return candidacy


def start_again(cell: Cell, cause: Cause, detail: str, *, actor: str) -> Candidacy:
    """End the current candidacy. The next one needs both approvals again."""
    ending = candidacy_of(cell)
    withdraw_certificate(ending, cause, detail, actor=actor)
    ending.current = False
    ending.save(update_fields=["current"])
    ending.grouptally_set.all().delete()
    if cause in CUTTING:
        cut(cell)
        void_spot_checks(cell)
        record("cell.cut", actor=actor, subject=cell.name, cause=cause, detail=detail)
    return open_candidacy(cell, detail, actor=actor)


def withdraw_certificate(candidacy: Candidacy, cause: Cause, detail: str, *, actor: str) -> None:
    if candidacy.certificate_id is None:
        return
    cell = candidacy.cell
    record(
        "certificate.withdrawn",
        actor=actor,
        subject=cell.name,
        certificate=candidacy.certificate_id,
        cause=cause,
        detail=detail,
    )
    candidacy.certificate = None
    candidacy.save(update_fields=["certificate"])
    signals.certificate_withdrawn.send(Candidacy, cell=cell, cause=cause, detail=detail, actor=actor)
