"""The first key: an approver's answer on the soak."""

import math
from typing import Any

from django.db import transaction
from django.utils import timezone

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.frames import freeze_frame
from certification.evidence.outliers import pick_outliers
from certification.evidence.tally import Tally, count_new_calls, tally_through
from certification.evidence.withdrawn import fates_of_mistakes
from certification.jobs import request_refresh
from certification.lifecycle.candidacies import find_candidacy
from certification.lifecycle.progress import advance_candidacy
from certification.lifecycle.separation import require_approver
from certification.models import Candidacy
from certification.rules.gate import Soak, State, soak_shortfall
from core.canonical import timestamp
from core.errors import Conflict, Refusal
from core.ledger.writing import record
from core.models import User
from judges.cells import lock_cell
from judges.models import Cell


@transaction.atomic
def answer_soak(
    cell: Cell,
    *,
    approver: User,
    approved: bool,
    note: str,
    required_n: int | None = None,
    check_failures: bool = False,
    successor: bool = False,
    seen_candidacy: int | None = None,
    seen_through: int | None = None,
) -> None:
    """Approve the soak and freeze the frame, or ask for more calls.

    Approving attests that calls are reported without regard to the verdict. It covers no call after
    `seen_through`, the last that the approver was shown.
    """
    seen = (cell.current_identity_id, successor and cell.staged_identity_id)
    cell = lock_cell(cell.pk)
    if (cell.current_identity_id, successor and cell.staged_identity_id) != seen:
        raise Conflict("identity_changed", "The judge changed while you were answering. Look at the cell again.")
    candidacy = find_candidacy(cell, successor=successor)
    if seen_candidacy not in (None, candidacy.pk):
        raise Conflict("identity_changed", "The cell started again while you were reading. Read this page again.")
    while count_new_calls(candidacy):
        pass
    dossier = expect_state(candidacy, State.AWAITING_SOAK_APPROVAL)
    soak, tally = dossier.soak, dossier.tally

    if approved:
        require_approver(candidacy, approver)
        if fate := next((one for one in fates_of_mistakes(cell) if one.missing), None):
            raise Conflict("withdrawn_mistakes", fate.why_flattered)
        if required_n and required_n > soak.effective_n:
            raise Refusal("invalid_n", f"The sample amounts to {soak.effective_n:,.0f}. To ask for more, refuse it.")
        candidacy.soak_approval, candidacy.check_failures = signature(approver, note), check_failures
        _approve(candidacy, tally if seen_through is None or tally.replayed else tally_through(candidacy, seen_through))
    else:
        candidacy.required_n = _larger_n(soak, required_n)
        facts = _facts(candidacy, soak) | {"required_n": candidacy.required_n}
        record("soak.refused", actor=approver.name, subject=cell.name, note=note, **facts)
    candidacy.save()
    advance_candidacy(candidacy, actor=approver.name)
    request_refresh([cell.pk])


def _approve(candidacy: Candidacy, shown: Tally) -> None:
    candidacy.approved_tally = shown.model_dump(mode="json")
    soak, approval = Dossier(candidacy).soak, candidacy.soak_approval
    if shortfall := soak_shortfall(soak, candidacy.terms.policy, candidacy.method):
        detail = f"The calls that you were shown are not enough. {shortfall.next_step} Read the soak again."
        raise Conflict("soak_moved", detail)
    signals.soak_approving.send(Cell, cell=candidacy.cell, tally=shown)
    choices = {"note": approval["note"], "method": candidacy.method.number, "check_failures": candidacy.check_failures}
    record("soak.approved", actor=approval["by"], subject=candidacy.cell.name, **_facts(candidacy, soak), **choices)
    freeze_frame(candidacy)
    pick_outliers(candidacy)


def _facts(candidacy: Candidacy, soak: Soak) -> dict[str, Any]:
    return {"candidacy": candidacy.pk, "n": soak.n, "effective_n": soak.effective_n, "required_n": soak.required_n}


def expect_state(candidacy: Candidacy, state: State) -> Dossier:
    """Evaluate the gate again, rather than trust what a job last stored."""
    dossier = advance_candidacy(candidacy)
    if not candidacy.is_live:
        raise Conflict("wrong_state", "Spot checks have just found against the judge.", state=State.SOAKING)
    if candidacy.state != state:
        detail = f"The cell is {candidacy.state}, not {state}. {candidacy.next_step}"
        raise Conflict("wrong_state", detail, state=candidacy.state)
    return dossier


def signature(approver: User, note: str) -> dict[str, Any]:
    return {"by": approver.name, "at": timestamp(timezone.now()), "note": note}


def doubled_n(required_n: int, effective_n: float) -> int:
    """Double the requirement, or double the sample where that is already past it."""
    return 2 * (required_n if 2 * required_n > effective_n else math.ceil(effective_n))


def _larger_n(soak: Soak, asked: int | None) -> int:
    if asked is not None and asked <= soak.effective_n:
        raise Refusal("invalid_n", f"A refusal must name an N above the present {soak.effective_n:,.0f}.")
    return asked or doubled_n(soak.required_n, soak.effective_n)
