"""Labelled responses beside what the judge said of them, less any that the viewer must not see."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.evidence.dossier import Dossier
from certification.labels.index import LabelIndex
from certification.lifecycle.candidacies import candidacy_of
from certification.review.blindness import hidden_response_ids
from certification.rules.truth import DISPUTED, Answer
from core.accounts.roles import READERS
from core.errors import NotFound
from core.models import User
from judgecert.web.base import page
from judges.cells import cell_at
from judges.models import Call, Identity
from judges.traces import trace_url

QUADRANTS = {
    "caught": "Caught: people failed it and the judge flagged it",
    "missed": "Missed: people failed it and the judge passed it",
    "falsely_rejected": "Falsely rejected: people passed it and the judge flagged it",
    "agreed": "Agreed: people and the judge both passed it",
}


@dataclass
class Example:
    call: Call
    verdicts: list[dict[str, Any]]
    trace: str


@dataclass
class Examples:
    shown: list[Example]
    hidden: int


def examples_of(call_ids: Iterable[int], hidden: set[int]) -> Examples:
    """Set each call beside its labels, under the questions of the judge that made it."""
    wanted = list(call_ids)
    found = Call.with_withdrawn.select_related("response__surface").in_bulk(wanted)
    calls = [found[pk] for pk in wanted if found[pk].response_id not in hidden]
    judges, responses = Identity.objects.in_bulk({c.identity_id for c in calls}), [c.response_id for c in calls]
    indexes = {pk: LabelIndex(judge.dimensions, responses) for pk, judge in judges.items()}
    shown = []
    for call in calls:
        flagged, index = judges[call.identity_id].flagged(call.scores), indexes[call.identity_id]
        verdicts = [
            {"name": name, "label": label, "score": call.scores.get(name), "flagged": name in flagged}
            for name, label in index.resolved(call.response_id).items()
        ]
        shown.append(Example(call, verdicts, trace_url(call.response.surface, call.metadata)))
    return Examples(shown, len(wanted) - len(shown))


def quadrants(dossier: Dossier, name: str) -> list[str]:
    """Where each counted row falls in the confusion table. A disputed one falls in none."""
    return [_quadrant(row["labels"][name], name in row["flagged"]) for row in dossier.prefix.rows]


def confusion(dossier: Dossier, name: str) -> dict[str, int]:
    return dict.fromkeys([*QUADRANTS, DISPUTED], 0) | Counter(quadrants(dossier, name))


def calls_in(dossier: Dossier, name: str, quadrant: str) -> list[int]:
    return [
        row.call_id for row, found in zip(dossier.counted, quadrants(dossier, name), strict=True) if found == quadrant
    ]


def _quadrant(label: str, flagged: bool) -> str:
    if label == DISPUTED:
        return DISPUTED
    if label == Answer.PASS:
        return "falsely_rejected" if flagged else "agreed"
    return "caught" if flagged else "missed"


@page(*READERS)
def examples(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    dossier, name, quadrant = Dossier(candidacy_of(cell)), request.GET.get("dimension", ""), request.GET.get("kind", "")
    if name not in dossier.names or quadrant not in QUADRANTS:
        raise NotFound("not_found", "Open examples from a count in the cell's confusion table.")
    some = Paginator(calls_in(dossier, name, quadrant), 20).get_page(request.GET.get("page"))
    found = examples_of(some.object_list, hidden_response_ids(user, cell.surface_id))
    context = {"cell": cell, "dimension": name, "title": QUADRANTS[quadrant], "examples": found, "page": some}
    return render(request, "cell/examples.html", context)
