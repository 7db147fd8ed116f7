"""A granted cell with traffic to spare, and the steps that take a successor to its cut-over."""

from django.db import transaction

from certification.evidence.dossier import Dossier
from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.lifecycle.candidacies import find_candidacy
from judges.cells import find_cell
from judges.models import Response
from tests.support.contracts import CELL, MODEL, call, calls, contract, truth
from tests.support.shortcuts import remembered

SUCCESSOR = f"{CELL}/successor"  # It stands wherever the driver takes a cell.
EDIT = {"prompt": "Check it well."}


def number_of(response):
    return int(response["input"].split()[1])


def right(number):
    """Whether a judge that is always right flags this response."""
    return number % 2 == 1


def slightly_worse(number):
    """It misses a few failures and rejects fewer good responses, but too few to need the reserve."""
    return right(number) != (number % 50 == 1 or number % 200 == 0)


def to_grant(api, traffic=None, **changes):
    api.to_grant(traffic or calls(400), **changes)


def stage(api, query="", **changes):
    return api.ok("ops", f"/contracts?stage=true{query}", contract(**(changes or EDIT)))


def wanted(api, of=SUCCESSOR):
    found, path = [], f"/cells/{of}/wanted?limit=1000"
    while path:
        page = api.ok("ops", path)
        found, path = found + page["results"], page["next"] and page["next"].partition("/api/v1")[2]
    return found


def replay(response, flagged, fingerprint, **fields):
    parts = {name: part for name, part in response.items() if name != "digest"}
    return call(0, flagged=flagged, id=response["digest"], mode="replay", fingerprint=fingerprint, **parts) | fields


def score(api, flags=right, of=SUCCESSOR, model=MODEL, **fields):
    """Score all that is wanted, as a judge that flags the responses whose number `flags` picks."""
    fingerprint = api.status(of)["fingerprint"]
    while responses := wanted(api, of):
        api.report([replay(one, flags(number_of(one)), fingerprint, model=model, **fields) for one in responses])
        api.wait()
    return api.status(of)


def label_at_once(api, reserve=0, *, successor=True):
    """Label the disagreements, the outliers and some of the reserve, for tests that are not about the queue."""
    with transaction.atomic():
        cell = lock_surface(find_cell(CELL).surface_id)[find_cell(CELL).pk]
        dossier = Dossier(find_candidacy(cell, successor=successor))
        ids = {pick.response_id for pick in [*dossier.bridged, *dossier.outliers, *dossier.frame[:reserve]]}
        labels = [
            NewLabel(response.pk, dimension, truth(response.parts))
            for response in Response.objects.filter(pk__in=ids)
            for dimension in dossier.dimensions
            if dimension.name in dossier.labels.missing(response.pk)
        ]
        save_labels(cell.surface, labels, reviewer=api.user("rev"), source="review", actor="rev")
    return api.status(SUCCESSOR if successor else CELL)


@remembered
def to_signature(api, flags=right, **changes):
    stage(api, **changes)
    score(api, flags, model=changes.get("model", MODEL))
    api.approve(SUCCESSOR)
    assert label_at_once(api)["state"] == "awaiting_confirmation"


@remembered
def certify(api, flags=right, **changes):
    to_signature(api, flags, **changes)
    reply = api.sign(SUCCESSOR)
    assert reply.status_code == 200, reply.content
    return reply.json()
