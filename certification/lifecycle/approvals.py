"""The first key: an approver's answer on the soak."""

import math
from typing import Any, NamedTuple

from django.utils import timezone

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.frames import choose_route, freeze_frame
from certification.evidence.soak_draw import SoakDraw, draw_from_soak, population_of
from certification.evidence.tally import Tally, tally_through
from certification.evidence.withdrawn import require_mistakes_back
from certification.jobs import request_refresh
from certification.lifecycle.candidacies import find_candidacy
from certification.lifecycle.progress import advance_candidacy, count_new_calls
from certification.lifecycle.samples import draw_first_sample
from certification.lifecycle.separation import require_approver
from certification.lifecycle.unmoved import cell_locked_after
from certification.models import Candidacy, Outlier
from certification.rules.gate import Soak, State, soak_shortfall
from certification.stats import load_libraries
from core.canonical import timestamp
from core.errors import Conflict, Refusal
from core.ledger.writing import record
from core.models import User
from judges.models import Cell


class Prepared(NamedTuple):
    shown: Tally
    draw: SoakDraw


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
    `seen_through`, the last that the approver was shown, and none that arrives while the frame is drawn.

    The calls are counted and drawn from before the cell is locked. Under the lock the gate is evaluated again, and the
    draw stands only if the cell's history and the draw's population are what they were.
    """
    seen = (cell.current_identity_id, successor and cell.staged_identity_id)

    def answered(cell: Cell) -> Candidacy:
        if (cell.current_identity_id, successor and cell.staged_identity_id) != seen:
            raise Conflict("identity_changed", "The judge changed while you were answering. Look at the cell again.")
        candidacy = find_candidacy(cell, successor=successor)
        if seen_candidacy not in (None, candidacy.pk):
            raise Conflict("identity_changed", "The cell started again while you were reading. Read this page again.")
        return candidacy

    def prepare(cell: Cell) -> Prepared | None:
        count_new_calls(cell)
        draw_first_sample(answered(cell))
        return _prepare(answered(cell), seen_through) if approved else None

    load_libraries()
    with cell_locked_after(cell, prepare) as (cell, prepared):
        candidacy = answered(cell)
        dossier = expect_state(candidacy, State.AWAITING_SOAK_APPROVAL)
        soak = dossier.soak
        if approved:
            require_approver(candidacy, approver)
            if required_n and required_n > soak.effective_n:
                detail = f"The sample amounts to {soak.effective_n:,.0f}. To ask for more, refuse it."
                raise Refusal("invalid_n", detail)
            candidacy.soak_approval, candidacy.check_failures = signature(approver, note), check_failures
            _approve(dossier, prepared, seen_through)
        else:
            candidacy.required_n = _larger_n(soak, required_n)
            facts = _facts(candidacy, soak) | {"required_n": candidacy.required_n}
            record("soak.refused", actor=approver.name, subject=cell.name, note=note, **facts)
        candidacy.save()
        advance_candidacy(candidacy, actor=approver.name)
        request_refresh([cell.pk])


def _prepare(candidacy: Candidacy, seen_through: int | None) -> Prepared | None:
    """Draw what approval would, on a copy of the candidacy that is never saved. None if it would be refused."""
    dossier = Dossier(candidacy)
    if dossier.frozen or dossier.standing().state != State.AWAITING_SOAK_APPROVAL:
        return None
    shown = _shown(dossier, seen_through)
    candidacy.approved_tally = shown.model_dump(mode="json")
    candidacy.trained_on_labels = choose_route(dossier.wanted).trained_on_labels
    return Prepared(shown, draw_from_soak(dossier.wanted))


def _shown(dossier: Dossier, seen_through: int | None) -> Tally:
    if seen_through is None or dossier.tally.replayed:
        return dossier.tally
    return tally_through(dossier.candidacy, seen_through)


def _approve(dossier: Dossier, prepared: Prepared | None, seen_through: int | None) -> None:
    candidacy, wanted = dossier.candidacy, dossier.wanted
    if prepared and not (prepared.shown.replayed or dossier.tally.replayed):
        shown = prepared.shown
    else:
        shown = _shown(dossier, seen_through)
    candidacy.approved_tally = shown.model_dump(mode="json")
    soak, approval = Dossier(candidacy).soak, candidacy.soak_approval
    if shortfall := soak_shortfall(soak, candidacy.terms.policy, candidacy.method):
        detail = f"The calls that you were shown are not enough. {shortfall.next_step} Read the soak again."
        raise Conflict("soak_moved", detail)
    if not shown.replayed:
        require_mistakes_back(candidacy, through=shown.last_call_id)
    signals.soak_approving.send(Cell, cell=candidacy.cell, tally=shown)
    choices = {"note": approval["note"], "method": candidacy.method.number, "check_failures": candidacy.check_failures}
    record("soak.approved", actor=approval["by"], subject=candidacy.cell.name, **_facts(candidacy, soak), **choices)

    candidacy.route, inherited, candidacy.trained_on_labels = choose_route(wanted)
    stands = prepared and prepared.draw.population == population_of(wanted)
    draw = prepared.draw if prepared and stands else draw_from_soak(wanted)
    freeze_frame(wanted, inherited, draw.rows)
    Outlier.objects.bulk_create(draw.outliers)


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
