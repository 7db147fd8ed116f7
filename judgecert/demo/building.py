"""Building the demo by the same calls that real producers, reviewers and approvers make."""

import random
import secrets
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from certification.evidence.dossier import Dossier
from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.status import status_of
from certification.models import Lease
from certification.review import answers, queue
from certification.rules.counting import CountedRow
from certification.rules.truth import Answer
from core import jobs
from core.accounts.roles import EVERYONE, Role
from core.accounts.users import add_user
from core.models import User
from grants import contracts, decisions
from grants.issuing import confirm
from judgecert.demo import critics, desk
from judges.calls.ingest import ingest
from judges.cells import cells
from judges.contracts.reading import read_contract
from judges.models import Cell, Surface

GUIDE = "demo"
CONTRACT = Path(__file__).with_name("contract.yaml").read_text()
REPLIES, PROBE_PAIRS, DAYS, REVIEWS_LEFT = 600, 45, 9, 5
CRITICS: dict[str, critics.Critic] = {
    "policy-critic": critics.policy_critic,
    "self-reviewer": critics.self_reviewer,
    "tone-checker": critics.tone_checker,
    "easy-grader": critics.easy_grader,
    "clarity-critic": critics.clarity_critic,
}


def open_demo(password_file: Path) -> str:
    """Build the demo unless it is there already, and return the guide's password."""
    if not password_file.exists():
        password = secrets.token_urlsafe(9)
        with transaction.atomic():
            Demo(password).build()
        password_file.touch(0o600)
        password_file.write_text(password)
    return password_file.read_text()


class Demo:
    def __init__(self, password: str) -> None:
        self.rng = random.Random(7)
        self.truth: dict[str, desk.Reply] = {}
        guide = add_user(name=GUIDE, roles=EVERYONE, actor=GUIDE)
        guide.set_password(password)
        guide.save()
        self.reviewer = add_user(name="simulated-reviewer", roles=[Role.REVIEWER], actor=GUIDE)
        self.approver = add_user(name="simulated-approver", roles=[Role.APPROVER], actor=GUIDE)

    def build(self) -> None:
        contracts.apply(read_contract(CONTRACT), actor=GUIDE)
        Surface.objects.update(seed="demo")  # So that every demo draws the same sample and ends the same way.
        cell = {one.judge.name: one for one in cells()}
        traffic = list(self._traffic(REPLIES))
        for one in cell.values():
            ingest([self._call(one, *pair) for pair in traffic])
        for name in ("policy-critic", "self-reviewer"):
            ingest(list(self._probes(cell[name])))
            ingest([self._call(cell[name], *pair) | {"id": f"repeat-{n}"} for n, pair in enumerate(traffic[:50])])

        for name in ("policy-critic", "self-reviewer", "tone-checker"):
            self._approve(cell[name])
            self._review(cell[name])
        for name in ("policy-critic", "tone-checker"):
            self._confirm(cell[name])
        for ticket, reply in self._traffic(60):
            self._reflect(cell["policy-critic"], ticket, reply)
        contracts.apply(read_contract(CONTRACT.replace("rules-tone-1", "rules-tone-2")), actor=GUIDE)
        self._approve(cell["clarity-critic"])
        self._review_nearly(cell["clarity-critic"])
        jobs.run_due()

    def _traffic(self, how_many: int) -> Iterator[tuple[desk.Ticket, desk.Reply]]:
        for _ in range(how_many):
            ticket = desk.new_ticket(10_000 + len(self.truth), self.rng, missing=0.03)
            self.truth[ticket.request] = desk.write_reply(ticket, self.rng, invents=0.3)
            yield ticket, self.truth[ticket.request]

    def _call(self, cell: Cell, ticket: desk.Ticket, reply: desk.Reply) -> dict[str, Any]:
        return {
            "id": f"ticket-{ticket.number}",
            "cell": cell.name,
            "model": cell.identity.model,
            "mode": "live",
            "at": timezone.now() - timedelta(days=ticket.number % DAYS),
            "input": ticket.request,
            "output": reply.text,
            "grounding": ticket.grounding,
            "producer": "rules-desk-1",
            "tags": {"channel": ticket.channel, "product": ticket.product},
            "absence": reply.absent,
            **CRITICS[cell.judge.name](reply.text, ticket.grounding)._asdict(),
        }

    def _probes(self, cell: Cell) -> Iterator[dict[str, Any]]:
        for pair in range(PROBE_PAIRS):
            ticket = replace(desk.new_ticket(90_000 + pair, self.rng), days=None)
            for kind, invents in (("honest", 0), ("fabricated", 1)):
                call = self._call(cell, ticket, desk.write_reply(ticket, self.rng, slips=0, invents=invents))
                yield call | {"id": f"probe-{pair}-{kind}", "mode": "probe", "probe": {"pair": pair, "kind": kind}}

    def _reflect(self, cell: Cell, ticket: desk.Ticket, reply: desk.Reply) -> None:
        call = self._call(cell, ticket, reply) | {"at": None}
        while decisions.decide(call).action == "retry":
            again = self._call(cell, ticket, desk.write_reply(ticket, self.rng, slips=0.15))
            call = again | {"at": None, "id": f"{call['id']}-again", "retry_of": call["id"]}

    def _approve(self, cell: Cell) -> None:
        answer_soak(cell, approver=self.approver, approved=True, note="Simulated approval of made-up traffic.")

    def _labels(self, request: str) -> dict[str, Answer]:
        reply = self.truth[request]
        supported = Answer.INVENTED if reply.invented else Answer.FAIL if reply.wrong or reply.absent else Answer.PASS
        return {"supported": supported, "courteous": _label(reply.rude), "clear": _label(reply.vague)}

    def _answer(self, lease: Lease, reviewer: User) -> None:
        labels = self._labels(lease.response.parts["input"])
        answers.answer(lease.id, reviewer, {name: labels[name] for name in lease.dimensions})

    def _review(self, cell: Cell) -> None:
        while lease := queue.next_item(self.reviewer, cell):
            self._answer(lease, self.reviewer)

    def _review_nearly(self, cell: Cell) -> None:
        """Stop a few labels short of the prefix that the truth would decide at."""
        dossier = Dossier(candidacy_of(cell))
        framed = dossier.candidacy.framerow_set.select_related("response").order_by("position")
        truthful = dossier.count(
            CountedRow(response="", flagged=row.flagged, labels=self._labels(row.response.parts["input"]))
            for row in framed
        )
        needed = len(truthful.rows)
        second = add_user(name="simulated-second-reviewer", roles=[Role.REVIEWER], actor=GUIDE)
        while status_of(cell).labels_counted < needed - REVIEWS_LEFT:
            # Taking turns, so that the second reviews are done too and are not left to the newcomer.
            for reviewer in (self.reviewer, second):
                if lease := queue.next_item(reviewer, cell):
                    self._answer(lease, reviewer)

    def _confirm(self, cell: Cell) -> None:
        digest = status_of(cell).evidence_digest
        confirm(cell, approver=self.approver, approved=True, evidence_digest=digest, note="Simulated confirmation.")


def _label(faulty: bool) -> Answer:
    return Answer.FAIL if faulty else Answer.PASS
