"""What must hold after each of the team's actions, and a tally of the states that they reached."""

import json
import tempfile
from pathlib import Path

from django.db.models import Q
from hypothesis.stateful import invariant

from certification.labels.spot_checks import standing_checks
from certification.lifecycle.candidacies import candidacy_of
from certification.models import BridgePick, Certificate, FrameRow, Outlier, WantedResponse
from core.ledger.writing import tip
from core.models import LedgerEntry
from judgecert.audit.exports import ExportRequest
from judgecert.audit.verify.verification import verify
from judges.cells import find_cell
from judges.models import Use
from tests.grants.machines.team import Team


class CheckedTeam(Team):
    read_through = 0  # The last entry of the ledger that was tallied.

    def teardown(self):
        try:
            self.seen["runs"] += 1
            self.the_export_verifies()
        finally:
            super().teardown()

    @invariant()
    def no_blind_judge_is_ever_certified_or_granted(self):
        for certificate in Certificate.objects.values_list("document", flat=True):
            assert certificate["identity"]["judge"]["prompt"].startswith("Check")
        assert not any(self.api.grant(judge.cell)["granted"] for judge in self.judges.values() if judge.is_blind)

    @invariant()
    def no_grant_follows_an_upheld_invention_without_a_cut(self):
        cuts, grants = self.cuts("good"), self.places("grant.issued", "good")
        for upheld in self.upheld:
            cut = next((cut for cut in cuts if cut > upheld), None)
            assert not [grant for grant in grants if upheld < grant < (cut or float("inf"))]
            assert cut or not self.api.grant(self.judges["good"].cell)["granted"]

    @invariant()
    def only_a_person_or_evidence_cuts_a_cell(self):
        assert set(self.cuts("blind")) <= self.stops  # With no grant, it has no spot checks.
        cuts = self.cuts("good")
        for last, cut in zip([0, *cuts], cuts, strict=False):
            assert cut in self.stops or any(last <= fault < cut for fault in [*self.upheld, *self.drifts])

    @invariant()
    def nothing_that_counts_is_picked_or_withdrawn(self):
        live = Q(candidacy__current=True) | Q(candidacy__staged=True)
        drawn = [kind.objects.filter(live) for kind in (FrameRow, Outlier, BridgePick, WantedResponse)]
        for picks in (*drawn, standing_checks()):
            assert not picks.filter(Q(call__given_id__startswith="picked-") | Q(call__use=Use.WITHDRAWN)).exists()

    @invariant()
    def note_what_was_reached(self):
        self.seen["steps"] += 1
        for who, judge in self.judges.items():
            self.seen[f"{who}: {candidacy_of(find_cell(judge.cell)).state}"] += 1
        self.seen[f"grant: {self.api.grant(self.judges['good'].cell)['reason'] or 'active'}"] += 1
        entries = LedgerEntry.objects.filter(seq__gt=self.read_through).exclude(kind="label.given")
        for entry in entries:
            self.seen.update(_sights(entry.kind, json.loads(entry.text)["data"]))
        self.read_through = tip()[0]

    def the_export_verifies(self):
        with tempfile.TemporaryDirectory() as folder:
            export = Path(folder, "export.jsonl")
            export.write_text("".join(ExportRequest().lines()), encoding="utf-8")
            replay = verify(export).replay
        assert replay.certificates == LedgerEntry.objects.filter(kind="certificate.issued").count()
        assert not replay.unchecked


def _sights(kind, data):
    yield kind
    if kind == "cell.cut":
        yield f"cut: {data['cause']}"
    if kind == "frame.drawn":
        yield f"route: {data['route']}"
    if kind == "certificate.issued":
        yield from (f"certificate: {what}" for what in ("imported", "attested", "hand_picked") if data["labels"][what])
        yield from ["certificate: bridged"] * ("bridge" in data)
        yield from ["certificate: failures checked"] * data["check_failures"]
