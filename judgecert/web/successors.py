"""A cell's successor on its page, and withdrawing it."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from pydantic import Field

from certification.evidence.dossier import Dossier
from certification.lifecycle import successors
from certification.lifecycle.candidacies import successor_of
from certification.lifecycle.status import successor_status
from core.accounts.roles import STOPPERS
from core.errors import Conflict, NotFound
from core.models import User
from core.validation import Strict, validated
from grants.cut_overs import outlook_for
from judgecert.web import panels
from judgecert.web.base import ACTION, filled, page
from judgecert.web.bridges import bridge_panel, route_of
from judgecert.web.text_diffs import text_diff
from judges.cells import cell_at
from judges.contracts.differences import differences
from judges.models import Cell

PROMPT = "judge.prompt"


def successor_panel(cell: Cell) -> panels.Panel | None:
    if (successor := successor_of(cell)) is None:
        return None
    status, dossier = successor_status(cell), Dossier(successor)
    return {
        "candidacy": successor,
        "status": status,
        "steps": panels.steps(status.state, successor=True),
        "edit": edit_in(dossier),
        "route": route_of(dossier),
        "bridge": bridge_panel(dossier),
        "bounds": dossier.rates if dossier.frozen and not dossier.bridge_waiting else None,
        "policy": dossier.terms.policy,
        "outlook": outlook_for(successor),
    }


def edit_in(dossier: Dossier) -> dict[str, Any]:
    """Say how a successor and its terms differ from the cell's judge."""
    successor, cell = dossier.candidacy, dossier.candidacy.cell
    found = [
        *differences(cell.identity.document, successor.identity.document),
        *differences(cell.terms.model_dump(), successor.terms.model_dump()),
    ]
    return {
        "prompt": [p for one in found if one.path == PROMPT for p in text_diff(str(one.before), str(one.after))],
        "others": [one for one in found if one.path != PROMPT],
    }


class Withdrawal(Strict):
    seen_candidacy: int = Field(ge=0, lt=10**18)


@page(*STOPPERS, methods=ACTION)
def withdraw(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell, form = cell_at(**path), validated(Withdrawal, filled(request.POST, "seen_candidacy"))
    try:
        successors.withdraw(cell, actor=user.name, seen_candidacy=form.seen_candidacy)
    except NotFound:
        messages.info(request, "Nothing was withdrawn: the cell has no successor now.")
    except Conflict as conflict:
        messages.warning(request, conflict.detail)
    else:
        messages.success(request, "The successor is withdrawn. Staged again, it goes on from where it stood.")
    return redirect(cell)
