"""Imported labels that merely repeat a judge count for nothing until someone attests that people made them."""

import random
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from certification.labels import holds, index
from certification.labels.saving import NewLabel, save_labels
from certification.models import Candidacy, Dispute, FrameRow, ImportedLabel, Label, LabelImport, Outlier, SpotCheck
from core import limits
from judges.cells import find_cell
from judges.models import Call
from tests.support.contracts import CELL, OK, TONE, call, calls, truth
from tests.support.labels import import_file, labels_csv, verdict
from tests.support.successors import SUCCESSOR, number_of, score, stage

OTHER = CELL.replace("critic", "other")
COIN = [call(n, flagged=random.Random(n).random() < 0.5) for n in range(200)]
ECHO = labels_csv(COIN, verdict)
GOOD = [call(n, flagged=n % 2 == 1 and n % 20 != 1) for n in range(200)]  # It is wrong on one in twenty.


@pytest.fixture
def coin(api):
    api.apply()
    api.report(COIN)


@pytest.fixture
def verifies(cli, settings, tmp_path):
    settings.SIGNING_KEY_FILE = tmp_path / "signing-key"

    def run(*options):
        assert cli("export", "-o", tmp_path / "export", *options) == (0, "")
        code, printed = cli("verify", tmp_path / "export", "--key", cli("key", "show")[1].strip())
        assert code == 0, printed

    return run


def held(api, cell=CELL):
    return api.status(cell)["imports"]["held"]


def attest(api, user="ops"):
    ids = [one["id"] for one in api.ok(user, f"/cells/{CELL}/label-imports")["results"]]
    return api.ok(user, f"/cells/{CELL}/attestation", {"imports": ids, "note": "I watched."})


def the_source_reports(api):
    """Have another judge report the very verdicts that were imported, and freeze its frame."""
    api.apply(judge="other")
    api.report([call(n, cell=OTHER) for n in range(200)])
    api.approve(OTHER)


def test_a_coin_flip_is_not_granted_on_its_own_verdicts(api, cli, tmp_path):
    api.apply()
    file = tmp_path / "results.csv"
    rows = (f"{one['id']},{one['input']},{one['output']},{one['scores']['ok']},because\n" for one in COIN)
    file.write_text("id,input,output,ok,reason\n" + "".join(rows))
    assert cli("import", file, "--cell", CELL, "--model", "model-1", "--mode", "live")[0] == 0
    code, printed = cli("import-labels", file, "--cell", CELL, "--reviewer", api.user("rev2").name)
    assert (code, f"200 of 200 compared are the verdict of {CELL}" in printed) == (0, True)
    assert api.status()["provisional"]["ok"]["labels"] == 0
    for page in ("", "/soak-approval"):
        assert "200 imported labels are held" in api.browser("lead").get(f"/cells/{CELL}{page}").text
    assert (api.approve()["state"], api.status()["labels_counted"]) == ("reviewing", 0)
    assert api.next_item()
    assert api.label_rows(200)["state"] == "rejected"
    assert not Dispute.objects.exists()


def test_peoples_labels_on_a_good_judge_count_at_once(api):
    api.to_review(GOOD)
    assert import_file(api, labels_csv(GOOD)).warnings == []
    assert api.sign().json()["labels"]["held"] == 0


def test_no_batch_of_a_file_is_counted_before_it_is_tested(api, coin, monkeypatch):
    api.approve()
    monkeypatch.setattr(limits, "BATCH_CALLS", 64)
    states = []
    import_file(api, ECHO, progress=lambda: states.append(Candidacy.objects.get().report["labels_counted"]))
    assert (states, held(api)) == ([0] * 4, 200)


def test_a_few_changed_labels_hide_nothing(api, coin):
    import_file(
        api, labels_csv(COIN[:4], lambda one: "fail" if one["scores"]["ok"] else "pass") + ECHO.split("\n", 5)[5]
    )
    assert held(api) == 200


def test_splitting_the_file_does_not_get_round_it_nor_do_honest_imports_dilute_it(api, coin):
    mistakes = [one for one in COIN[100:] if truth(one) != verdict(one)]
    import_file(api, labels_csv(mistakes[:10]))
    import_file(api, labels_csv(mistakes[10:]))
    for start in range(0, 35, 7):
        import_file(api, labels_csv(COIN[start : start + 7], verdict))
    assert (held(api), api.status()["provisional"]["ok"]["labels"]) == (35, len(mistakes))


def test_each_dimension_is_judged_by_itself(api):
    api.apply(dimensions=[OK, TONE])
    api.report([one | {"scores": one["scores"] | {"tone": verdict(one)}} for one in COIN])
    import_file(api, "id,ok,tone\n" + "".join(f"{one['id']},{truth(one)},{verdict(one)}\n" for one in COIN))
    assert {name: of["labels"] for name, of in api.status()["provisional"].items()} == {"ok": 200, "tone": 0}


def test_a_judge_that_scored_a_small_part_of_an_import_holds_that_part_alone(api, coin):
    api.apply(judge="other")
    api.report(calls(30, cell=OTHER))
    import_file(api, labels_csv(COIN))
    assert held(api) == 30


def test_a_second_run_and_a_dry_run_add_nothing(api, coin):
    assert "200 labels of this file" in import_file(api, ECHO, dry_run=True).warnings[0]
    assert not LabelImport.objects.exists()
    import_file(api, ECHO)
    assert import_file(api, ECHO).duplicates == 200
    assert (LabelImport.objects.count(), Label.objects.count(), held(api)) == (1, 200, 200)


def test_the_right_file_after_the_wrong_one_counts_whole(api, verifies):
    api.to_review(GOOD)
    import_file(api, labels_csv(GOOD, verdict))
    assert import_file(api, labels_csv(GOOD)).new == 200
    assert api.status()["provisional"]["ok"]["labels"] == 200
    certificate = api.sign().json()
    assert "200 imported labels repeated a judge" in api.browser("aud").get(f"/certificates/{certificate['id']}").text
    verifies("--cell", CELL)


def test_a_pass_is_counted_again_when_the_judge_that_was_copied_reports_later(api, verifies):
    api.to_review(GOOD)
    import_file(api, labels_csv(GOOD))
    digest = api.status()["evidence_digest"]
    assert api.state() == "awaiting_confirmation"
    the_source_reports(api)
    assert api.sign(evidence_digest=digest).status_code == 409
    assert [api.status(cell)["labels_counted"] for cell in (CELL, OTHER)] == [0, 0]
    api.label_rows(100)
    assert api.sign().json()["labels"]["imported"] == 0
    verifies()


def test_a_files_first_labels_are_held_by_themselves_if_the_judge_that_they_repeat_reports_later(api, monkeypatch):
    monkeypatch.setattr(holds, "SAMPLE", 60)
    api.apply()
    api.report(GOOD)
    assert import_file(api, labels_csv(GOOD)).held == 0
    api.apply(judge="other")
    differing = [one | {"scores": {"ok": truth(one) != "pass"}} for one in GOOD[60:]]
    agreeing = [one | {"scores": {"ok": truth(one) == "pass"}} for one in GOOD[:60]]
    api.report([one | {"cell": OTHER} for one in agreeing + differing])
    api.approve()
    assert ImportedLabel.objects.exclude(held_at_entry=None).count() == 60


def test_the_signature_looks_too(api):
    api.to_review(GOOD)
    import_file(api, labels_csv(GOOD))
    api.apply(judge="other")
    api.report([call(n, cell=OTHER) for n in range(200)])
    assert api.sign().status_code == 409


def test_a_rejection_stands(api, coin):
    api.approve()
    import_file(api, labels_csv(COIN))
    the_source_reports(api)
    assert (held(api), api.state()) == (200, "rejected")
    assert api.browser("lead").get(f"/cells/{CELL}").status_code == 200


@pytest.mark.usefixtures("method_one")
def test_spot_checks_that_held_labels_closed_are_asked_again(api, clock):
    api.to_grant()
    api.report(calls(40, start=1000))
    clock.shift(timedelta(days=1))
    api.wait()
    owed = SpotCheck.objects.filter(done=False)
    drawn = [call(int(one.call.given_id.removeprefix("call-"))) for one in owed]
    import_file(api, labels_csv(drawn))
    assert (len(drawn), owed.all().count()) == (12, 0)
    import_file(api, labels_csv([one for one in calls(40, start=1000) if one not in drawn][:10]))
    api.wait()
    assert (len(api.review()), api.grant()["status"]) == (len(drawn), "active")


@pytest.mark.parametrize("way", ["flag", "again", "upload", "route", "page"])
def test_attested_labels_count_and_the_approver_sees_who_said_so(api, cli, tmp_path, verifies, way):
    api.to_review()
    content, browser = labels_csv(calls()), api.browser("ops")
    if way in ("again", "route", "page"):
        import_file(api, content)
        assert api.state() == "reviewing"
    if way == "route":
        attest(api)
    elif way == "page":
        assert "120 of 120 compared" in browser.get(f"/cells/{CELL}").text
        browser.post(f"/cells/{CELL}/attest", {"imports": LabelImport.objects.get().pk, "note": "I watched."})
    elif way == "upload":
        form = {"cell": CELL, "kind": "labels", "reviewer": api.user("rev2").name, "attest": "on"}
        page = browser.post("/upload", form | {"file": SimpleUploadedFile("labels.csv", content.encode())})
        assert "ops attested that people made 120 imported labels" in page.text
    else:
        (tmp_path / "labels.csv").write_text(content)
        options = ("--cell", CELL, "--reviewer", api.user("rev2").name, "--as", "ops", "--attest")
        assert "ops attested" in cli("import-labels", tmp_path / "labels.csv", *options)[1]

    assert api.status()["imports"] == {"held": 0, "attested": 120, "attested_by": ["ops"]}
    assert "ops attested that people made them" in api.browser("lead").get(f"/cells/{CELL}/confirmation").text
    certificate = api.sign().json()
    assert (certificate["labels"]["attested"], certificate["labels"]["attested_by"]) == (50, ["ops"])
    assert "ops, that people made" in browser.get(f"/certificates/{certificate['id']}").text
    assert "Attested that people made" in api.browser("aud").get("/history").text
    verifies()


def test_attesting_opens_the_disputes_that_were_spared_and_a_second_time_does_nothing(api, coin):
    import_file(api, labels_csv(COIN), reviewer="rev")
    import_file(api, ECHO)
    assert not Dispute.objects.exists()
    attest(api)
    assert Dispute.objects.count() == sum(truth(one) != verdict(one) for one in COIN)
    attest(api, "lead")
    assert api.status()["imports"]["attested_by"] == ["ops"]


def test_only_approvers_and_operators_attest_and_only_this_surfaces_imports(api, coin):
    import_file(api, ECHO)
    route, known = f"/cells/{CELL}/attestation", LabelImport.objects.get().pk
    assert {api.send(user, route, {"imports": [known]}).status_code for user in ("rev", "aud", "bot")} == {403}
    assert api.send("ops", route, {"imports": [known, known + 1]}).json()["code"] == "unknown_import"
    assert "Tick at least one import" in api.browser("ops").post(f"/cells/{CELL}/attest", follow=True).text
    assert held(api) == 200


def test_under_the_two_person_rule_whoever_attested_cannot_sign(api, settings):
    settings.TWO_PERSON = True
    api.to_review()
    import_file(api, labels_csv(calls()))
    attest(api, "lead")
    assert api.sign().json()["code"] == "two_person"
    assert api.sign(user="both").status_code == 200


def test_the_verifier_refuses_a_certificate_on_held_labels(api, verifies, monkeypatch):
    api.to_review()
    import_file(api, labels_csv(calls()))
    monkeypatch.setattr(index, "_counting", lambda *_: Label.objects.filter(id__gt=0))
    monkeypatch.setattr(index, "_counting_as_sql", index._counting_as_sql.__wrapped__)
    api.next_item()
    assert api.sign().status_code == 200
    with pytest.raises(AssertionError, match="where the recorded labels say nothing"):
        verifies()


class TestLabelsThatTheFirstReleaseImported:
    @pytest.fixture(autouse=True)
    def _imported_unrecorded(self, api, coin):
        api.approve()
        cell, responses = find_cell(CELL), dict(Call.objects.values_list("given_id", "response"))
        labels = [NewLabel(responses[one["id"]], cell.identity.dimensions[0], verdict(one)) for one in COIN]
        save_labels(cell.surface, labels, reviewer=api.user("rev2"), source="import", actor="ops")
        assert api.state() == "awaiting_confirmation"

    def upgrade(self, api):
        import_module("certification.migrations.0009_earlier_imports").record_earlier_imports(apps, None)
        Candidacy.objects.update(report={})
        api.next_item()

    def test_earn_no_new_certificate(self, api):
        self.upgrade(api)
        assert (api.state(), held(api), Label.objects.count()) == ("reviewing", 200, 200)

    def test_keep_their_grant_under_a_warning_but_cannot_be_signed_again(self, api, verifies):
        api.sign()
        self.upgrade(api)
        assert "The certificate rests on 50 responses" in api.status()["warnings"][0]
        assert api.grant()["status"] == "active"
        verifies()
        api.apply(reflection={"requested": True, "max_retries": 1})
        assert (api.state(), api.sign().status_code) == ("reviewing", 409)


def test_a_model_that_learnt_an_import_is_refused_carry_over_although_that_gets_the_import_held(api):
    traffic = [call(n, flagged=n % 2 == 1 and n % 20 != 1) for n in range(400)]
    api.to_review(traffic)
    framed = FrameRow.objects.order_by("position").select_related("response")[:150]
    known = {number_of(row.response.parts) for row in framed} | {
        number_of(one.response.parts) for one in Outlier.objects.all()
    }
    import_file(api, labels_csv([traffic[n] for n in known]))
    assert api.sign().status_code == 200
    stage(api, model="model-2")
    score(api, lambda n: n % 2 == 1 if n in known else n % 10 < 2, model="model-2")
    api.apply(judge="other")
    api.report([one | {"cell": OTHER} for one in traffic])
    api.approve(OTHER)
    assert held(api) == len(known)
    assert api.approve(SUCCESSOR)["route"] != "carry_over"
