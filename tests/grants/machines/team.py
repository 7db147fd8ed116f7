"""What a well-meaning team may do to a site, in any order. Its simulated reviewers are truthful."""

import itertools
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import time_machine
from django.db import transaction
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from certification.labels.saving import NewLabel, save_labels
from certification.lifecycle.progress import advance_cell
from certification.models import Label, LabelImport
from certification.review.offers import offers
from core.ledger.writing import tip
from core.models import LedgerEntry
from judges.cells import find_cell
from judges.models import Import, Response, Surface
from tests.grants.machines.judges import Judge, truthful
from tests.support.api import Api
from tests.support.labels import import_file, import_rows, labels_csv, verdict
from tests.support.successors import number_of, wanted

WHO = st.sampled_from(["good", "blind"])
REVIEWERS = ("rev", "rev2")
BATCH = 120  # Enough calls for a soak.
FLOOD = 250  # The calls in an outage or a backfill.


ROUTINES = (
    *("seek_the_good_grant", "seek_the_blind_grant", "work_a_day", "work_a_day"),
    *("certify_the_successor", "replace_the_good_judge", "neglect_the_spot_checks"),
)


def action(**strategies):
    """Declare a rule that the team's routine may follow. Rules alone seldom line up the steps of a certification."""
    routines = st.sampled_from([None, None, *ROUTINES])

    def declare(act):
        def act_and_carry_on(self, *args, then=None, **choices):
            act(self, *args, **choices)
            if then:
                getattr(self, then)()

        act_and_carry_on.__name__ = act.__name__
        return rule(then=routines, **strategies)(act_and_carry_on)

    return declare


class Team(RuleBasedStateMachine):
    seen = Counter()  # What all the runs reached.
    largest_flood = FLOOD  # What one history in eight has instead.

    def __init__(self):
        super().__init__()
        self.travel = time_machine.travel(datetime(2026, 3, 2, 9, tzinfo=UTC))
        self.clock = self.travel.start()
        self.undo = transaction.atomic()
        self.undo.__enter__()
        self.api, self.numbered, self.drafts = Api(), 0, []
        self.successor, self.versions = None, itertools.count()  # It is staged on the good judge's cell.
        self.honest_imports = []
        # Each of these holds places in the ledger.
        self.inventions = {}  # Of the good judge's retries, by response: when it passed them.
        self.upheld, self.drifts, self.stops = [], [], set()

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.__exit__(None, None, None)
        self.travel.stop()

    @initialize(seed=st.integers(0, 10**6), granted=st.sampled_from([True, True, False]), check_failures=st.booleans())
    def begin(self, seed, granted, check_failures):
        self.flood = self.largest_flood if seed % 8 == 7 else FLOOD
        self.judges = {"good": Judge("good", seed, "Check it."), "blind": Judge("blind", seed, "Skim it.")}
        for judge in self.judges.values():
            self.apply(judge)
        for name in REVIEWERS:
            self.api.token(name)
        Surface.objects.update(seed=str(seed))
        self.report_traffic(BATCH)
        if granted:
            self.seek_a_grant("good", check_failures)

    def fresh(self, count):
        self.numbered += count
        return range(self.numbered - count, self.numbered)

    def apply(self, judge):
        self.api.apply(judge.contract)
        judge.fingerprint = find_cell(judge.cell).identity.fingerprint

    def report(self, calls):
        if calls:
            self.api.report(calls)

    # Producers.

    @action(count=st.sampled_from([10, BATCH]))
    def report_traffic(self, count):
        self.drafts += (numbers := self.fresh(count))
        self.report([judge.call(number) for judge in self.judges.values() for number in numbers])

    @action(days=st.sampled_from([30, 700]), flagged_first=st.booleans())
    def backfill_sorted_by_verdict(self, days, flagged_first):
        numbers, at = self.fresh(self.flood), (timezone.now() - timedelta(days=days)).isoformat()
        for judge in self.judges.values():
            self.report([judge.call(n, at=at) for n in sorted(numbers, key=judge.flags, reverse=flagged_first)])

    @action(who=WHO, kind=st.sampled_from(["outage", "a few", "on what it would miss"]))
    def report_errors(self, who, kind):
        judge, numbers = self.judges[who], self.fresh(self.flood if kind == "outage" else 40)
        fails = {"outage": numbers, "a few": numbers[:2]}.get(kind) or [n for n in numbers[1::2] if not judge.flags(n)]
        self.report([judge.call(n, **{"scores": {}, "error": "503"} if n in fails else {}) for n in numbers])

    @action(who=WHO, stray=st.sampled_from([{"model": "stranger"}, {"fingerprint": "0" * 64}]))
    def report_a_stray_call(self, who, stray):
        self.report([self.judges[who].call(number, **stray) for number in self.fresh(1)])

    @action(mode=st.sampled_from(["test", "live"]))
    def give_the_blind_judge_a_second_chance(self, mode):
        """Report right verdicts that must not count: in tests, or on responses that it has scored already."""
        blind, numbers = self.judges["blind"], self.drafts[-BATCH:]
        self.report([blind.call(n, id=f"first-{n}") for n in numbers])
        self.report([blind.call(n, id=f"{mode}-{n}", mode=mode, flagged=n % 2 == 1) for n in numbers])

    @action(from_file=st.booleans())
    def report_the_drafts_that_a_policy_picked(self, from_file):
        """It picks just those that the blind judge gets right, and leaves no random share."""
        numbers = [n for n in self.fresh(2 * BATCH) if self.judges["blind"].flags(n) == (n % 2 == 1)]
        for judge in self.judges.values():
            calls = [judge.call(number, id=f"picked-{number}", picked=True) for number in numbers]
            import_rows(calls, cell=judge.cell) if from_file else self.report(calls)

    @action(who=WHO, mode=st.sampled_from(["live", "test", "replay"]))
    def ask_whether_to_retry(self, who, mode):
        flagged = self.judges[who].call(self.fresh(2)[1], mode=mode, flagged=True)
        if self.api.ok("bot", "/reflections", flagged)["action"] == "retry":
            assert (self.judges[who].is_blind, mode) == (False, "live")
            self.seen["retry"] += 1

    @action(invented=st.booleans(), days=st.sampled_from([0, 1]))
    def report_passed_retries(self, invented, days):
        good, first = self.judges["good"], f"call-{self.drafts[-1]}"
        for number in self.fresh(6)[::2]:
            text = {"output": f"invented reply {number}"} if invented else {}
            self.report([good.call(number, retry_of=first, flagged=False, **text)])
            if invented:
                self.inventions[number] = tip()[0]
        self.wait(days)

    @action()
    def let_the_good_judge_drift_for_a_day(self):
        self.judges["good"].drifted.update(range(self.numbered, self.numbered + 24))
        self.drifts.append(tip()[0])
        self.report_traffic(24)
        self.wait(1)

    @action(days=st.sampled_from([1, 1, 15, 100]))
    def wait(self, days):
        self.clock.shift(timedelta(days=days))
        self.api.wait()

    # Operators.

    @action(who=WHO, retries=st.sampled_from([1, 2]), min_catch=st.sampled_from([0.5, 0.6]), retired=st.booleans())
    def change_the_terms(self, who, retries, min_catch, retired):
        judge = self.judges[who]
        terms = {"reflection": {"requested": True, "max_retries": retries}, "policy": {"min_catch": min_catch}}
        for judge.terms in [terms | {"retired": True}] * retired + [terms]:
            self.apply(judge)

    @action(who=WHO, tuned=st.booleans(), same_traffic=st.booleans())
    def edit_the_prompt(self, who, tuned, same_traffic):
        judge = self.judges[who] = self.edited(who, blind=who == "blind", tuned=tuned)
        self.apply(judge)
        self.report([judge.call(number) for number in self.drafts[-3 * BATCH :] if same_traffic])

    def edited(self, who, *, blind, tuned):
        """Give the cell's judge a prompt that nobody has used. A tuned one is right about all that is labelled."""
        prompt = f"{'Skim' if blind else 'Check'} it, version {next(self.versions)}."
        labelled = Response.objects.filter(pk__in=Label.objects.values("response")) if tuned else []
        return replace(self.judges[who], prompt=prompt, memorised={number_of(one.parts) for one in labelled})

    @action(who=WHO, model=st.sampled_from(["model-1", "model-2"]))
    def swap_the_model_and_replay_the_frame(self, who, model):
        judge = self.judges[who]
        judge.model = model
        self.apply(judge)
        frame = self.api.ok("ops", f"/cells/{judge.cell}/frame?limit=1000")["results"]
        self.report([judge.call(n, id=f"replay-{n}", mode="replay") for n in map(number_of, frame)])

    @action(who=WHO, kind=st.sampled_from(["honest", "mistakes", "echo"]), files=st.sampled_from([1, 8]))
    def import_labels(self, who, kind, files):
        judge = self.judges[who]
        calls = [judge.call(number) for number in self.drafts[-BATCH:]]
        if kind == "mistakes":
            calls = [one for one in calls if verdict(one) != truthful(one)]
        earlier = list(LabelImport.objects.values_list("id", flat=True))
        for part in filter(None, (calls[start::files] for start in range(files))):
            content = labels_csv(part, verdict if kind == "echo" else truthful)
            import_file(self.api, content, cell=judge.cell, reviewer="both")
        if kind != "echo":
            self.honest_imports += LabelImport.objects.exclude(pk__in=earlier).values_list("id", flat=True)
        self.seen[f"import: {kind}"] += 1

    @action()
    def attest_the_honest_imports(self):
        if self.honest_imports:
            self.api.ok("ops", f"/cells/{self.judges['good'].cell}/attestation", {"imports": self.honest_imports})

    @action(kind=st.sampled_from(["calls", "labels"]))
    def withdraw_an_import(self, kind):
        """Take back the newest labels, or a new file of the blind judge's calls once people have labelled it."""
        if kind == "calls":
            blind = self.judges["blind"]
            calls = [blind.call(number) for number in self.fresh(40)]
            import_rows(calls, cell=blind.cell)
            import_file(self.api, labels_csv(calls, truthful), cell=blind.cell, reviewer="both")
        if newest := Import.objects.filter(kind=kind, withdrawal=None).order_by("id").last():
            before, path = tip()[0], f"/imports/{newest.pk}/withdrawal"
            self.api.ok("ops", path, {"confirmation": self.api.ok("ops", path)["confirmation"]})
            self.stops.update(range(before + 1, tip()[0] + 1))
            gone = set(newest.label_imports.values_list("id", flat=True))
            self.honest_imports = [pk for pk in self.honest_imports if pk not in gone]

    @action(who=WHO, way=st.sampled_from(["revocation", "restart"]))
    def stop(self, who, way):
        before = tip()[0]
        self.api.ok("ops", f"/cells/{self.judges[who].cell}/{way}", {})
        self.stops.update(range(before + 1, tip()[0] + 1))

    # Reviewers and approvers.

    @action(who=WHO, check_failures=st.booleans())
    def approve_the_soak(self, who, check_failures):
        answer = {"approved": True, "check_failures": check_failures}
        assert self.api.send("lead", f"/cells/{self.judges[who].cell}/soak-approval", answer).status_code in (200, 409)

    @action(who=WHO, user=st.sampled_from(REVIEWERS))
    def review_at_the_desk(self, who, user):
        self.api.review(self.judges[who].cell, user=user, label=truthful, limit=4)

    @action(who=WHO)
    def review_all_that_is_asked(self, who):
        """Answer what the queue would offer, many items at a time, since the desk takes too long."""
        rounds = (sum(self.answer_offers(self.judges[who], user) for user in REVIEWERS) for _ in range(50))
        assert 0 in rounds, "The queue never empties."

    def answer_offers(self, judge, user):
        cell, reviewer = find_cell(judge.cell), self.api.user(user)
        offered = [
            offer.response_id
            for dossier in advance_cell(cell)
            for offer in itertools.islice(offers(dossier, reviewer), 60)
        ]
        responses = Response.objects.filter(pk__in=offered).order_by("id")
        labels = [NewLabel(one.pk, cell.identity.dimensions[0], truthful(one.parts)) for one in responses]
        save_labels(cell.surface, labels, reviewer=reviewer, source="review", actor=user)
        return len(labels)

    @action()
    def settle_the_disputes(self):
        for dispute in self.api.ok("lead", "/disputes?limit=30")["results"]:
            label, before = truthful(dispute["response"]), tip()[0]
            self.api.ok("lead", f"/disputes/{dispute['id']}", {"label": label})
            passed_at = self.inventions.get(number_of(dispute["response"]))
            if passed_at and not any(passed_at < cut <= before for cut in self.cuts("good")):
                self.upheld.append(before)
                self.seen["invention upheld"] += 1

    @action(who=WHO)
    def sign(self, who):
        reply = self.api.sign(self.judges[who].cell, evidence_digest=self.digest(who))
        assert reply.status_code in (200, 409), reply.content

    def digest(self, who):
        return self.api.status(self.judges[who].cell)["evidence_digest"] or "0" * 64

    @action(who=WHO, check_failures=st.booleans())
    def seek_a_grant(self, who, check_failures):
        if self.api.state(self.judges[who].cell) == "soaking":
            self.report_traffic(BATCH)
        self.approve_the_soak(who, check_failures)
        self.catch_up(who)
        self.sign(who)

    @action(who=WHO)
    def catch_up(self, who):
        self.review_all_that_is_asked(who)
        self.settle_the_disputes()

    # Successors.

    @property
    def staged(self):
        return f"{self.judges['good'].cell}/successor"

    @action(kind=st.sampled_from(["good", "tuned", "new model", "blind", "memorised"]), carry_on=st.booleans())
    def stage(self, kind, carry_on):
        if kind == "new model":
            judge = replace(self.judges["good"], model=f"model-{3 + next(self.versions)}")
        else:
            judge = self.edited("good", blind=kind in ("blind", "memorised"), tuned=kind in ("tuned", "memorised"))
        self.successor = judge
        self.stage_again()
        self.seen[f"staged: {kind}"] += 1
        if carry_on:
            self.certify_the_successor()

    @action()
    def stage_again(self):
        if self.successor:
            for one in self.api.ok("ops", "/contracts?stage=true", self.successor.contract)["staged"]:
                self.successor.fingerprint = one["fingerprint"]

    def is_staged(self):
        return self.api.send("ops", f"/cells/{self.staged}").status_code == 200

    @action(errors=st.booleans())
    def score_what_is_wanted(self, errors):
        """Score it once. With `errors`, the successor fails to answer wherever it would have been wrong."""
        judge, calls = self.successor, []
        for number in map(number_of, wanted(self.api, self.staged) if self.is_staged() else []):
            error = {"scores": {}, "error": "429"} if errors and judge.flags(number) != (number % 2 == 1) else {}
            calls.append(judge.call(number, id=f"wanted-{next(self.versions)}", mode="replay", **error))
        self.report(calls)
        self.api.wait()

    @action(check_failures=st.booleans())
    def approve_the_successors_soak(self, check_failures):
        answer = {"approved": True, "check_failures": check_failures}
        assert self.api.send("lead", f"/cells/{self.staged}/soak-approval", answer).status_code in (200, 404, 409)

    @action()
    def certify_the_successor(self):
        if not self.is_staged():
            return
        if self.api.status(self.staged)["soak"]["n"] < BATCH:
            self.report_traffic(2 * BATCH)
            self.api.wait()
        self.score_what_is_wanted(errors=False)
        self.approve_the_successors_soak(check_failures=self.numbered % 3 == 0)
        self.catch_up("good")
        if self.api.state(self.staged) == "reviewing":  # Its reserve may have run out.
            self.report_traffic(BATCH)
            self.api.wait()
            self.score_what_is_wanted(errors=False)
            self.catch_up("good")
        status = self.api.status(self.staged)
        self.api.sign(self.staged, evidence_digest=status["evidence_digest"] or "0" * 64)
        self.seen[f"{'blind' if self.successor.is_blind else 'good'} successor: {self.api.state(self.staged)}"] += 1

    @action()
    def withdraw_the_successor(self):
        assert self.api.send("ops", f"/cells/{self.staged}", method="DELETE").status_code in (200, 204, 404)

    @action(certified_first=st.booleans())
    def cut_over(self, certified_first):
        """Apply the successor's contract, ready or not, while a producer still runs the judge that it replaces."""
        if certified_first:
            self.certify_the_successor()
        if self.successor:
            replaced, self.judges["good"], self.successor = self.judges["good"], self.successor, None
            grants = self.places("grant.issued", "good")
            self.apply(self.judges["good"])
            self.seen["granted at cut-over"] += grants != self.places("grant.issued", "good")
            self.report([replaced.call(number) for number in self.fresh(2)])

    # Routines.

    def seek_the_good_grant(self):
        self.seek_a_grant("good", check_failures=self.numbered % 3 == 0)

    def seek_the_blind_grant(self):
        self.seek_a_grant("blind", check_failures=self.numbered % 3 == 0)

    def work_a_day(self):
        """Leave the day's disputes for tomorrow, so that other things can happen while they are open."""
        self.settle_the_disputes()
        self.report_traffic(10)
        self.wait(1)
        self.review_all_that_is_asked("good")

    def replace_the_good_judge(self):
        self.stage("good", carry_on=True)
        self.cut_over(certified_first=False)

    def neglect_the_spot_checks(self):
        self.report_traffic(10)
        self.wait(1)
        self.wait(15)

    # Places in the ledger.

    def places(self, kind, who):
        entries = LedgerEntry.objects.filter(kind=kind, subject=self.judges[who].cell)
        return list(entries.order_by("seq").values_list("seq", flat=True))

    def cuts(self, who):
        return self.places("cell.cut", who)
