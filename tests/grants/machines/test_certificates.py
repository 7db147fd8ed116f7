"""Whatever happens in whatever order, an active grant has a confirmed certificate for the present cell."""

from collections import Counter

import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from certification.lifecycle.candidacies import candidacy_of
from certification.rules.counting import bars_of
from certification.stats.discrimination import Outcome
from judges.cells import find_cell
from tests.support.api import Api
from tests.support.contracts import CELL, call, calls

ANSWERS = st.sampled_from(["pass", "fail", "invented", "unsure"])
seen = Counter()


class Site(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo = transaction.atomic()
        self.undo.__enter__()
        self.api, self.numbered, self.answered, self.digests = Api(), 120, [], [None]
        self.signed_since_the_last_blow = False

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.__exit__(None, None, None)

    @initialize(granted=st.booleans())
    def begin(self, granted):
        (self.api.to_grant if granted else self.api.to_signature)()
        self.signed_since_the_last_blow = granted

    @rule(model=st.sampled_from(["model-1", "model-2"]), min_catch=st.sampled_from([0.5, 0.6, 0.95]))
    def apply(self, model, min_catch):
        if self.api.apply(model=model, policy={"min_catch": min_catch})["changes"]:
            self.signed_since_the_last_blow = False

    @rule(blind=st.booleans())
    def report(self, blind):
        fields = {"model": find_cell(CELL).identity.model, "start": self.numbered}
        self.api.report(calls(**fields, flagged=False if blind else None))
        self.numbered += 120

    @rule()
    def report_from_another_model(self):
        self.numbered += 1
        self.api.report([call(self.numbered, model="stranger")])
        self.signed_since_the_last_blow = False

    @rule(approved=st.booleans())
    def answer_the_soak_and_label(self, approved):
        self.api.send("lead", f"/cells/{CELL}/soak-approval", {"approved": approved})
        self.digests.append(self.api.label_rows()["evidence_digest"])

    @rule(user=st.sampled_from(["rev", "rev2"]), label=ANSWERS)
    def review(self, user, label):
        if item := self.api.next_item(user):
            self.api.answer(item, label, user)
            self.answered.append((item, user))

    @rule(label=ANSWERS)
    def correct(self, label):
        for item, user in self.answered[-1:]:
            self.api.answer(item, label, user)

    @rule(label=st.sampled_from(["pass", "fail"]))
    def settle(self, label):
        for dispute in self.api.ok("lead", "/disputes")["results"]:
            self.api.ok("lead", f"/disputes/{dispute['id']}", {"label": label})

    @rule(how=st.sampled_from(["sign", "sign", "sign an old digest", "decline"]))
    def confirm(self, how):
        old = {"evidence_digest": self.digests[-1]} if how == "sign an old digest" else {}
        if self.api.sign(approved=how != "decline", **old).status_code == 200 and how != "decline":
            self.signed_since_the_last_blow = True
            seen["signatures"] += 1

    @rule()
    def go_as_far_as_the_gate_allows(self):
        self.report(blind=False)
        self.answer_the_soak_and_label(approved=True)
        self.confirm("sign")

    @rule(way=st.sampled_from(["revocation", "restart"]))
    def stop(self, way):
        self.api.ok("ops", f"/cells/{CELL}/{way}", {})
        self.signed_since_the_last_blow = False

    @invariant()
    def a_grant_has_its_certificate(self):
        status = self.api.grant()["status"]
        seen[status] += 1
        if status != "active":
            return
        cell = find_cell(CELL)
        candidacy = candidacy_of(cell)
        document = candidacy.certificate.document
        assert self.signed_since_the_last_blow
        assert cell.grants.get(revoked_at=None).certificate == candidacy.certificate
        assert (document["fingerprint"], document["terms"]) == (cell.identity.fingerprint, cell.stored_terms)
        assert document["soak_approval"]["by"] == document["confirmation"]["by"] == "lead"
        sample = candidacy.method.sample(document["rows"], ["ok"])
        assert candidacy.method.decide(sample, bars_of(cell.terms.policy)).outcome == Outcome.PASSED


@pytest.mark.long
@pytest.mark.django_db
def test_an_active_grant_always_has_a_confirmed_certificate():
    options = settings(
        max_examples=15, stateful_step_count=20, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    run_state_machine_as_test(Site, settings=options)
    assert min(seen[what] for what in ("active", "revoked", "signatures")) > 0, seen
