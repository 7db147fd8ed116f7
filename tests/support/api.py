"""The whole job through the REST routes, with a fixed cast of users."""

import json

from django.db import transaction
from django.test import Client

from certification.evidence.dossier import Dossier
from certification.labels.saving import NewLabel, save_labels
from certification.lifecycle.candidacies import candidacy_of
from core import jobs
from core.accounts.tokens import create_token
from core.accounts.users import add_user
from core.models import User
from judges.cells import find_cell
from judges.models import Response
from tests.support import contracts
from tests.support.contracts import CELL, truth
from tests.support.shortcuts import remembered

CAST = {
    "bot": ["producer"],
    "ops": ["operator"],
    "rev": ["reviewer"],
    "rev2": ["reviewer"],
    "lead": ["approver"],
    "both": ["reviewer", "approver"],
    "aud": ["auditor"],
}


class Driver:
    """Subclasses say how to `send` a request and how to `wait` for the jobs."""

    def ok(self, user, path, body=None, **options):
        reply = self.send(user, path, body, **options)
        assert reply.status_code < 300, f"{path}: {reply.status_code} {reply.content[:500]}"
        return reply.json() if reply.content else None

    def apply(self, contract=None, **changes):
        return self.ok("ops", "/contracts", contract or contracts.contract(**changes))

    def report(self, calls):
        for start in range(0, len(calls), 1000):
            receipt = self.ok("bot", "/calls", {"calls": calls[start : start + 1000]})
            assert not receipt["rejected"], receipt["rejected"][0]
        return receipt

    def status(self, cell=CELL):
        self.wait(cell)
        return self.ok("lead", f"/cells/{cell}")

    def state(self, cell=CELL):
        return self.status(cell)["state"]

    def grant(self, cell=CELL, query=""):
        return self.ok("bot", f"/cells/{cell}/grant{query}")

    def approve(self, cell=CELL, **choices):
        return self.ok("lead", f"/cells/{cell}/soak-approval", {"approved": True, "note": "Broad enough."} | choices)

    def next_item(self, user="rev", cell=CELL):
        return self.ok(user, "/reviews/next", {"cell": cell})

    def answer(self, item, label=None, user="rev"):
        labels = {dimension["name"]: label or truth(item["response"]) for dimension in item["dimensions"]}
        return self.ok(user, f"/reviews/{item['id']}", {"labels": labels})

    def review(self, cell=CELL, *, user="rev", label=truth, limit=5000):
        """Label until the queue is empty or `limit` is reached, and return the items."""
        items = []
        while len(items) < limit and (item := self.next_item(user, cell)):
            self.answer(item, label(item["response"]), user)
            items.append(item)
        return items

    def sign(self, cell=CELL, user="lead", **fields):
        body = {"approved": True, "note": "Read it."} | fields
        if "evidence_digest" not in body:
            body["evidence_digest"] = self.status(cell)["evidence_digest"]
        return self.send(user, f"/cells/{cell}/confirmation", body)

    @remembered
    def to_review(self, calls=None, **changes):
        self.apply(**changes)
        self.report(calls or contracts.calls())
        self.approve()

    @remembered
    def to_confirmation(self, calls=None, **changes):
        self.to_review(calls, **changes)
        items = self.review()
        assert self.state() == "awaiting_confirmation"
        return items

    @remembered
    def certify(self, calls=None, **changes):
        items = self.to_confirmation(calls, **changes)
        assert self.sign().status_code == 200
        return items

    def recertify(self, cell=CELL):
        self.approve(cell)
        items = self.review(cell)
        assert self.sign(cell).status_code == 200
        return items


class Api(Driver):
    """In this process, on the test database."""

    def __init__(self, shortcuts=None):
        self.tokens, self.shortcuts, self.client = {}, shortcuts, Client()

    def user(self, name):
        return User.objects.filter(name=name).first() or add_user(name=name, roles=CAST[name], actor="test")

    def token(self, name):
        if name not in self.tokens:
            self.tokens[name] = create_token(self.user(name), actor="test")
        return self.tokens[name]

    def send(self, user, path, body=None, *, method=None, headers=None):
        data = body if isinstance(body, str | bytes) else "" if body is None else json.dumps(body)
        headers = ({"Authorization": f"Bearer {self.token(user)}"} if user else {}) | (headers or {})
        method = method or ("GET" if body is None else "POST")
        return self.client.generic(method, f"/api/v1{path}", data, "application/json", headers=headers)

    def wait(self, cell=CELL):
        jobs.run_due()

    def label_rows(self, count=50, cell=CELL, *, label=truth, user="rev"):
        """Label the frame's first rows and the outliers in one step, for tests that are not about the queue."""
        with transaction.atomic():
            dossier = Dossier(candidacy_of(find_cell(cell)))
            ids = {pick.response_id for pick in [*dossier.frame[:count], *dossier.outliers]}
            said = [
                NewLabel(response.pk, dimension, label(response.parts))
                for response in Response.objects.filter(pk__in=ids)
                for dimension in dossier.dimensions
                if dimension.name in dossier.labels.missing(response.pk)
            ]
            save_labels(dossier.candidacy.cell.surface, said, reviewer=self.user(user), source="review", actor=user)
        return self.status(cell)

    @remembered
    def to_signature(self, calls=None, **changes):
        self.to_review(calls, **changes)
        assert self.label_rows()["state"] == "awaiting_confirmation"

    @remembered
    def to_grant(self, calls=None, **changes):
        self.to_signature(calls, **changes)
        assert self.sign().status_code == 200

    def browser(self, name):
        """A logged-in client for the pages."""
        client = Client()
        client.force_login(self.user(name), "django.contrib.auth.backends.ModelBackend")
        return client
