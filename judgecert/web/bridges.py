"""A judge's route to its certificate, and what it gained and lost on the bridge."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.evidence.dossier import Dossier
from certification.evidence.frames import choose_route
from certification.lifecycle.candidacies import find_candidacy
from certification.models import Route
from certification.review.blindness import hidden_response_ids
from certification.rules.bridge import Bridge, BridgeDocument, Disagreement
from certification.rules.gate import State
from certification.rules.methods import Method
from certification.rules.truth import DISPUTED, Answer, failed_by_people
from core.accounts.roles import READERS
from core.errors import NotFound
from core.models import User
from judgecert.web.base import page
from judgecert.web.examples import Example, examples_of
from judges.cells import cell_at

PER_PAGE = 20
LOST, GAINED = "lost", "gained"


def route_of(dossier: Dossier) -> dict[str, Any] | None:
    """Name the route that the candidacy took, or that approving its soak now would take."""
    candidacy = dossier.candidacy
    if dossier.frozen:
        return {"name": candidacy.route or Route.FRAME, "fixed": True}
    if candidacy.state == State.AWAITING_SOAK_APPROVAL:
        return {"name": choose_route(dossier.wanted).route, "fixed": False}
    return None


def bridge_figures(method: Method, bridge: BridgeDocument, names: Sequence[str], *, waiting: int = 0) -> dict[str, Any]:
    """Count a bridge. Its gains and losses wait until all is labelled, since each would give a verdict away."""
    return {
        "rows": len(bridge["rows"]),
        "companions": bridge["companions"],
        "disagreements": len(bridge["disagreements"]),
        "waiting": waiting,
        "shifts": [] if waiting else list(zip(names, Bridge.read(method, bridge, names).shifts, strict=True)),
    }


def bridge_panel(dossier: Dossier) -> dict[str, Any] | None:
    if (bridge := dossier.prefix.bridge) is None:
        return None
    figures = bridge_figures(dossier.method, bridge, dossier.names, waiting=len(dossier.bridge_waiting))
    return figures | {"page": "successor-bridge" if dossier.candidacy.staged else "bridge"}


class Changed(NamedTuple):
    example: Example
    findings: list[tuple[str, str]]  # Each dimension, with what the new judge does on it.


def calls_that(dossier: Dossier, kind: str) -> dict[int, list[tuple[str, str]]]:
    """Find the new judge's calls that `gained`, or `lost`, with how. There are none until all are labelled."""
    bridge = dossier.prefix.bridge
    if bridge is None or dossier.bridge_waiting:
        return {}
    calls = {pick.digest: pick.call_id for pick in dossier.bridged}
    found = {
        calls[one["response"]]: [(name, how) for name, effect, how in _effects(one) if effect == kind]
        for one in bridge["disagreements"]
    }
    return {call: findings for call, findings in found.items() if findings}


def _effects(one: Disagreement) -> Iterator[tuple[str, str, str]]:
    for name, label in one["labels"].items():
        flagged = name in one["flagged"]
        if label == DISPUTED:
            yield name, LOST, "in dispute, which counts as a loss"
        elif flagged == (label == Answer.PASS):
            yield name, LOST, "now falsely rejected" if flagged else "now missed"
        elif one["may_gain"]:
            yield name, GAINED, "now caught" if flagged else "no longer falsely rejected"


def changed_examples(found: dict[int, list[tuple[str, str]]], hidden: set[int]) -> dict[str, Any]:
    examples = examples_of(found, hidden)
    for example in examples.shown:
        if unlabelled := [one for one in example.verdicts if one["label"] is None]:
            # Only the questions on which the judges differ need a label, and a critique speaks of them all.
            example.verdicts = [one for one in example.verdicts if one not in unlabelled]
            example.call.judge_text = {}
    return {"shown": [Changed(one, found[one.call.pk]) for one in examples.shown], "hidden": examples.hidden}


def missed_on_the_rows(dossier: Dossier) -> list[int]:
    """List the earlier judges' calls that missed a failure among the bridge's rows."""
    calls = {pick.digest: pick.call_id for pick in dossier.bridged}
    return [
        calls[row["response"]]
        for row in (dossier.prefix.bridge["rows"] if dossier.prefix.bridge else ())
        if any(failed_by_people(label) and name not in row["flagged"] for name, label in row["labels"].items())
    ]


@page(*READERS)
def gains_and_losses(request: HttpRequest, user: User, successor: bool = False, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    dossier = Dossier(find_candidacy(cell, successor=successor))
    by_kind = {kind: calls_that(dossier, kind) for kind in (LOST, GAINED)}
    shown = request.GET.get("show") or (LOST if by_kind[LOST] else GAINED)
    if (bridge := bridge_panel(dossier)) is None or shown not in by_kind:
        raise NotFound("not_found", "This page shows what was gained or lost by a judge that took the bridge.")
    some = Paginator(list(by_kind[shown].items()), PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "cell": cell,
        "successor": successor,
        "bridge": bridge,
        "tabs": [(kind, len(found)) for kind, found in by_kind.items()],
        "shown": shown,
        "page": some,
        "changed": changed_examples(dict(some), hidden_response_ids(user, cell.surface_id)),
    }
    return render(request, "cell/gains_and_losses.html", context)
