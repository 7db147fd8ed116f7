"""Building the demo through the functions that serve real producers, reviewers and approvers."""

import random
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from certification.evidence.bridge import BridgedCall
from certification.evidence.dossier import Dossier
from certification.evidence.review_evidence import FramedCall
from certification.labels.index import LabelIndex
from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.candidacies import candidacy_of, find_candidacy
from certification.lifecycle.status import bring_up_to_date, status_of, wanted_responses
from certification.models import Outlier
from certification.rules.counting import CountedRow
from certification.rules.truth import Answer, Source
from core import jobs
from core.accounts.roles import EVERYONE, Role
from core.accounts.users import add_user
from core.models import User
from grants import contracts, decisions
from grants.issuing import confirm
from judgecert.demo import critics, desk
from judges.calls.ingest import ingest
from judges.cells import cells, find_cell
from judges.contracts.reading import read_contract
from judges.models import Cell, Response, Surface

GUIDE = "demo"
CONTRACT = Path(__file__).with_name("contract.yaml").read_text()
RETUNED = CONTRACT.replace("rules-tone-1", "rules-tone-2")
STRICTER = RETUNED.replace("rules-policy-1", "rules-policy-2").replace(
    "and the order record.}", "and the order record. One day late is late.}"
)
REPLIES, PROBE_PAIRS, DAYS, REVIEWS_LEFT, DISAGREEMENTS_LEFT = 600, 45, 9, 5, 3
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
        self.second = add_user(name="simulated-second-reviewer", roles=[Role.REVIEWER], actor=GUIDE)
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
            self._label_frame(cell[name])
        for name in ("policy-critic", "tone-checker"):
            self._confirm(cell[name])
        for ticket, reply in self._traffic(60):
            self._reflect(cell["policy-critic"], ticket, reply)
        contracts.apply(read_contract(RETUNED), actor=GUIDE)
        self._approve(cell["clarity-critic"])
        self._label_frame(cell["clarity-critic"], leaving=REVIEWS_LEFT)
        self._stage_successor(cell["policy-critic"])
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

    def _stage_successor(self, cell: Cell) -> None:
        """Stage a stricter judge, and take it to within a few labels of passing."""
        [staged] = contracts.stage(read_contract(STRICTER), actor=GUIDE).staged
        cell = find_cell(cell.name)
        run = {"cell": cell.name, "model": "rules-policy-2", "fingerprint": staged.fingerprint, "mode": "replay"}
        ingest([run | _replay(response) for response in wanted_responses(cell, successor=True)])
        self._approve(cell, successor=True)
        dossier = Dossier(find_candidacy(cell, successor=True))
        outliers = {outlier.response_id for outlier in dossier.outliers}
        differing = [pick for pick in dossier.bridge_waiting if pick.response_id not in outliers]
        self._label(dossier, [*dossier.outliers, *differing[DISAGREEMENTS_LEFT:]], self.reviewer)

    def _approve(self, cell: Cell, *, successor: bool = False) -> None:
        note = "Simulated approval of made-up traffic."
        answer_soak(cell, approver=self.approver, approved=True, note=note, successor=successor)

    def _labels(self, request: str) -> dict[str, Answer]:
        reply = self.truth[request]
        supported = Answer.INVENTED if reply.invented else Answer.FAIL if reply.wrong or reply.absent else Answer.PASS
        return {"supported": supported, "courteous": _pass_unless(reply.rude), "clear": _pass_unless(reply.vague)}

    def _label(self, dossier: Dossier, picks: Sequence[FramedCall | BridgedCall | Outlier], reviewer: User) -> None:
        """Save a reviewer's labels all at once. Through the queue, each would weigh the whole gate again."""
        surface, responses = dossier.candidacy.cell.surface, {pick.response_id for pick in picks}
        known = LabelIndex(dossier.dimensions, responses)
        labels = [
            NewLabel(response.pk, dimension, self._labels(response.parts["input"])[dimension.name])
            for response in Response.objects.filter(pk__in=responses).order_by("id")
            for dimension in dossier.dimensions
            if dimension.name in known.not_by(response.pk, reviewer.pk)
        ]
        lock_surface(surface.pk)
        save_labels(surface, labels, reviewer=reviewer, source=Source.REVIEW, actor=reviewer.name)

    def _label_frame(self, cell: Cell, *, leaving: int = 0) -> None:
        """Label the outliers, and the frame up to where the truth decides, but for the last `leaving` rows."""
        dossier = Dossier(candidacy_of(cell))
        framed = dossier.candidacy.framerow_set.select_related("response").order_by("position")
        truthful = dossier.count(
            CountedRow(response="", flagged=row.flagged, labels=self._labels(row.response.parts["input"]))
            for row in framed
        )
        rows = dossier.frame[: len(truthful.rows) - leaving]
        self._label(dossier, [*rows, *dossier.outliers], self.reviewer)
        self._label(dossier, [row for row in rows if row.twice], self.second)
        bring_up_to_date(cell)

    def _confirm(self, cell: Cell) -> None:
        digest = status_of(cell).evidence_digest
        confirm(cell, approver=self.approver, approved=True, evidence_digest=digest, note="Simulated confirmation.")


def _replay(response: Response) -> dict[str, Any]:
    parts = response.parts
    verdict = critics.stricter_policy_critic(parts["output"], parts["grounding"])
    return {"id": response.digest, **parts, **verdict._asdict()}


def _pass_unless(faulty: bool) -> Answer:
    return Answer.FAIL if faulty else Answer.PASS
