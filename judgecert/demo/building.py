"""Building the demo through the functions that serve real producers, reviewers and approvers."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import time_machine
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from certification.evidence.bridge import BridgedCall
from certification.evidence.dossier import Dossier
from certification.evidence.frame_rows import FramedCall
from certification.labels.index import LabelIndex
from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.candidacies import candidacy_of, find_candidacy
from certification.lifecycle.status import bring_up_to_date, status_of, wanted_responses
from certification.models import Pick
from certification.rules.counting import CountedRow
from certification.rules.truth import Source
from core import jobs
from core.accounts.roles import EVERYONE, Role
from core.accounts.users import add_user
from core.limits import BATCH_CALLS
from core.models import User
from grants import contracts, decisions
from grants.issuing import confirm
from grants.monitoring.rounds import monitor
from grants.outcomes.job import OUTCOMES
from judgecert.demo import critics, desk
from judgecert.demo.traffic import Traffic, judged, soaked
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
REPLIES, REVIEWS_LEFT, DISAGREEMENTS_LEFT = 600, 5, 3
WEEKS, REPLIES_A_WEEK = 5, 80  # Under the grant.
DAY = timedelta(days=1)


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
        self.traffic = Traffic()
        guide = add_user(name=GUIDE, roles=EVERYONE, actor=GUIDE)
        guide.set_password(password)
        guide.save()
        self.reviewer = add_user(name="simulated-reviewer", roles=[Role.REVIEWER], actor=GUIDE)
        self.second = add_user(name="simulated-second-reviewer", roles=[Role.REVIEWER], actor=GUIDE)
        self.approver = add_user(name="simulated-approver", roles=[Role.APPROVER], actor=GUIDE)

    def build(self) -> None:
        noon = timezone.now().replace(hour=12, minute=0)
        with time_machine.travel(noon - (7 * WEEKS + 6) * DAY) as clock:
            cell = self._certify_the_first_judges()
            self._reflect_for_weeks(cell["policy-critic"], clock)
        for ticket, reply in self.traffic.first_drafts(REPLIES_A_WEEK // 2):
            call = judged(cell["policy-critic"], ticket, reply)
            while decisions.decide(call).action == "retry":
                call = self.traffic.retry(cell["policy-critic"], ticket, call)
        contracts.apply(read_contract(RETUNED), actor=GUIDE)
        self._approve(cell["clarity-critic"])
        self._label_frame(cell["clarity-critic"], leaving=REVIEWS_LEFT)
        self._stage_successor(cell["policy-critic"])
        jobs.run_due(~Q(name=OUTCOMES))  # That one rests after a run, so it goes last.
        jobs.run_due()

    def _certify_the_first_judges(self) -> dict[str, Cell]:
        contracts.apply(read_contract(CONTRACT), actor=GUIDE)
        Surface.objects.update(seed="demo")  # So that every demo draws the same sample and ends the same way.
        cell = {one.judge.name: one for one in cells()}
        drafts = list(self.traffic.first_drafts(REPLIES))
        for one in cell.values():
            ingest([soaked(one, *pair) for pair in drafts])
        for name in ("policy-critic", "self-reviewer"):
            ingest(list(self.traffic.probes(cell[name])))
            ingest([soaked(cell[name], *pair) | {"id": f"repeat-{n}"} for n, pair in enumerate(drafts[:50])])

        for name in ("policy-critic", "self-reviewer", "tone-checker"):
            self._approve(cell[name])
            self._label_frame(cell[name])
        for name in ("policy-critic", "tone-checker"):
            self._confirm(cell[name])
        return cell

    def _reflect_for_weeks(self, cell: Cell, clock: time_machine.Traveller) -> None:
        """Report each week's traffic on one day, since every day's draw slows the build, and label its checks."""
        for _ in range(WEEKS):
            clock.shift(6 * DAY)
            ingest([call for pair in self.traffic.first_drafts(REPLIES_A_WEEK) for call in self._loop(cell, *pair)])
            clock.shift(DAY)
            monitor(cell.pk)
            self._label(Dossier(candidacy_of(cell)), list(owed_checks()), self.reviewer)
        bring_up_to_date(cell)

    def _loop(self, cell: Cell, ticket: desk.Ticket, reply: desk.Reply) -> Iterator[dict[str, Any]]:
        """Retry as the server would allow, without asking it. Missing data is never retried."""
        yield (call := judged(cell, ticket, reply))
        for _ in range(cell.terms.reflection.max_retries):
            if cell.identity.flagged(call["scores"]) and not call["absence"]:
                yield (call := self.traffic.retry(cell, ticket, call))

    def _stage_successor(self, cell: Cell) -> None:
        """Stage a stricter judge, and take it to within a few labels of passing."""
        [staged] = contracts.stage(read_contract(STRICTER), actor=GUIDE).staged
        cell = find_cell(cell.name)
        run = {"cell": cell.name, "model": "rules-policy-2", "fingerprint": staged.fingerprint, "mode": "replay"}
        replays = [run | _replay(response) for response in wanted_responses(cell, successor=True)]
        for start in range(0, len(replays), BATCH_CALLS):
            ingest(replays[start : start + BATCH_CALLS])
        self._approve(cell, successor=True)
        dossier = Dossier(find_candidacy(cell, successor=True))
        outliers = {outlier.response_id for outlier in dossier.outliers}
        differing = [pick for pick in dossier.bridge_waiting if pick.response_id not in outliers]
        self._label(dossier, [*dossier.outliers, *differing[DISAGREEMENTS_LEFT:]], self.reviewer)

    def _approve(self, cell: Cell, *, successor: bool = False) -> None:
        note = "Simulated approval of made-up traffic."
        answer_soak(cell, approver=self.approver, approved=True, note=note, successor=successor)

    def _label(self, dossier: Dossier, picks: Sequence[FramedCall | BridgedCall | Pick], reviewer: User) -> None:
        """Save a reviewer's labels all at once. Through the queue, each would weigh the whole gate again."""
        surface, responses = dossier.candidacy.cell.surface, {pick.response_id for pick in picks}
        known = LabelIndex(dossier.dimensions, responses)
        labels = [
            NewLabel(response.pk, dimension, self.traffic.labels(response)[dimension.name])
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
            CountedRow(response="", flagged=row.flagged, labels=self.traffic.labels(row.response)) for row in framed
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
