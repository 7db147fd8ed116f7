import json
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from certification.models import Candidacy, Certificate
from tests.certification.lifecycle.test_successors import slightly_worse
from tests.support.contracts import CELL, OK, TONE, call, calls, contract
from tests.support.pages import words_of
from tests.support.successors import (
    EDIT,
    SUCCESSOR,
    certify,
    label_at_once,
    number_of,
    right,
    score,
    stage,
    to_grant,
    to_signature,
)

PAGE, ITS = f"/cells/{CELL}", f"/cells/{SUCCESSOR}"


@pytest.fixture
def granted(api, clock):
    to_grant(api)
    return api


def read(api, user, path=PAGE):
    api.wait()
    page = api.browser(user).get(path, follow=True)
    assert page.status_code == 200
    return words_of(page)


def approve(api, **fields):
    browser = api.browser("lead")
    seen = browser.get(f"{ITS}/soak-approval").context["candidacy"].pk
    form = {"answer": "approve", "attested": "on", "seen_candidacy": seen} | fields
    return browser.post(f"{ITS}/soak-approval", form, follow=True)


def press(api, button, form):
    """Show a contract's effect, and then press one of the buttons under it."""
    browser = api.browser("ops")
    shown = (browser.get if "successor_of" in form else browser.post)("/contract", form).context
    return browser.post("/contract", {"text": shown["text"], "effect": shown["effect"], button: ""}, follow=True)


def test_each_role_is_led_from_staging_to_cut_over(granted):
    api = granted
    staged = press(api, "stage", {"text": json.dumps(contract(**EDIT))})
    assert "<del> it.</del><ins> it well.</ins>" in staged.text
    assert "score the 350 wanted responses, run judgecert-client score FILE" in words_of(staged)
    assert "would not cut over. It is not certified yet. The present grant would be revoked." in words_of(staged)
    assert "Its successor has responses to score." in read(api, "ops", "/")

    differing = score(api, slightly_worse)["bridge"]["disagreements"]
    assert f'href="{ITS}/soak-approval"' in api.browser("lead").get("/").text
    soak = api.browser("lead").get(f"{ITS}/soak-approval")
    assert "Approving the soak now takes the bridge" in words_of(soak)
    assert api.status(SUCCESSOR)["forecast"] is None  # A plain frame's would mislead.
    assert (f"They differ on {differing} of 150" in words_of(soak), len(soak.context["responses"])) == (True, 5)
    approved, waiting = words_of(approve(api)), api.status(SUCCESSOR)["bridge"]["waiting"]
    assert f"{waiting} left to label" in approved
    assert "Its successor needs labels." in read(api, "rev", "/")
    progress = api.browser("rev").get("/review").context["progress"]
    assert (progress.done, progress.high >= progress.low >= waiting) == (differing - waiting, True)

    api.review()
    assert f'href="{ITS}/confirmation"' in api.browser("lead").get("/").text
    assert f'href="{ITS}/confirmation"' in api.browser("both").get("/review").text
    lead = api.browser("lead")
    page = lead.get(f"{ITS}/confirmation")
    assert (len(page.context["losses"]["shown"]), "waits for the cut-over" in page.text) == (differing, True)
    notes = {f"outlier:{one.response.digest}": "A slip." for one, _, _ in page.context["overturned"]}
    form = {"answer": "sign", "note": "Read.", "evidence_digest": page.context["dossier"].evidence_digest}
    signed = lead.post(f"{ITS}/confirmation", form | notes, follow=True)
    assert "cuts over with no gap in the grant, until 01 Apr 2026" in words_of(signed)
    certificate = f"/certificates/{Certificate.objects.latest('id').pk}"
    assert "of the cell's successor, and carries no grant yet" in read(api, "aud", certificate)
    assert "waits to be applied" in read(api, "ops", "/")

    done = words_of(press(api, "apply", {"successor_of": CELL}))
    assert ("has cut over to its successor" in done, "has lost" in done, api.grant()["granted"]) == (True, False, True)
    assert api.apply(**EDIT)["changes"] == []
    catch = api.status()["dimensions"]["ok"]["catch"]
    for text in (done, read(api, "aud", certificate)):
        assert f"{catch['lower']:.1%} to 100.0% ({catch['k']} of {catch['n']})" in text
        assert f"{differing} disagreements" in text
    assert read(api, "aud", f"{PAGE}/bridge").count("ok: now ") == differing


@pytest.mark.parametrize(
    ("changes", "route"),
    [({"model": "model-2"}, "carry_over"), ({"dimensions": [OK | {"question": "Is it so?"}]}, "frame")],
)
def test_the_soaks_page_names_the_route_that_approving_takes(granted, changes, route):
    stage(granted, **changes)
    score(granted, model=changes.get("model", "model-1"))
    said = granted.browser("lead").get(f"{ITS}/soak-approval").context["route"]["name"]
    approve(granted)
    assert said == granted.status(SUCCESSOR)["route"] == route


def test_the_examples_are_the_gains_and_losses_that_were_counted(api):
    to_grant(api, [call(n, flagged=right(n) and n % 20 != 1) for n in range(400)])
    stage(api)
    score(api, lambda n: right(n) != (n % 20 in (2, 3)))
    api.approve(SUCCESSOR)
    shifts = label_at_once(api)["bridge"]["shifts"]["ok"]
    gained, lost = (read(api, "aud", f"{ITS}/bridge?show={kind}") for kind in ("gained", "lost"))
    assert gained.count("ok: now caught") == shifts["catch"]["gained"] > 0
    assert lost.count("ok: now missed") == shifts["catch"]["lost"] > 0
    assert lost.count("ok: now falsely rejected") == shifts["false_rejection"]["lost"] > 0
    assert api.browser("aud").get(f"{ITS}/bridge?show=all").status_code == 404


def test_nothing_is_gained_or_lost_until_all_is_labelled_and_a_dispute_stays_hidden_from_its_approver(granted):
    api = granted
    stage(api)
    score(api, slightly_worse)
    api.approve(SUCCESSOR)
    while slightly_worse(number := number_of((item := api.next_item())["response"])) == right(number):
        api.answer(item)
    api.answer(item, "unsure")
    for text in (read(api, "aud"), read(api, "aud", f"{ITS}/bridge")):
        assert ("left to label" in text, "gained," in text, "people said" in text) == (True, False, False)
    label_at_once(api)
    assert "in dispute, which counts as a loss" in read(api, "aud", f"{ITS}/bridge")
    hidden = read(api, "lead", f"{ITS}/bridge")
    assert ("1 more is hidden" in hidden, f"reply {number} " in hidden) == (True, False)


def test_stale_pages_do_nothing_to_the_successor_that_came_after(granted):
    api, lead = granted, granted.browser("lead")
    to_signature(api)
    first, digest = Candidacy.objects.get(staged=True).pk, api.status(SUCCESSOR)["evidence_digest"]
    stage(api, prompt="Another.")
    score(api)
    assert approve(api, seen_candidacy=first).status_code == 409
    api.approve(SUCCESSOR)
    label_at_once(api)
    signature = {"answer": "sign", "note": "Read.", "evidence_digest": digest}
    assert lead.post(f"{ITS}/confirmation", signature).status_code == 409

    def withdraw(seen):
        return words_of(lead.post(f"{ITS}/withdraw", {"seen_candidacy": seen}, follow=True))

    assert "no longer the one that you saw" in withdraw(first)
    assert api.browser("rev").post(f"{ITS}/withdraw", {"seen_candidacy": first}).status_code == 403
    assert "is withdrawn" in withdraw(Candidacy.objects.get(staged=True).pk)
    assert "has no successor now" in withdraw(first)
    assert "nothing to sign" in words_of(lead.post(f"{ITS}/confirmation", signature, follow=True))
    assert "no soak to approve" in read(api, "lead", f"{ITS}/soak-approval")
    assert api.browser("ops").get("/contract", {"successor_of": CELL}).status_code == 404
    assert api.grant()["granted"]


def test_a_cut_over_that_has_become_a_revocation_is_shown_again_and_not_applied(granted, clock):
    certify(granted)
    shown = granted.browser("ops").get("/contract", {"successor_of": CELL}).context
    clock.shift(timedelta(days=31))
    assert "would not cut over. It was signed over 30 days ago." in read(granted, "ops")
    again = granted.browser("ops").post("/contract", {"text": shown["text"], "effect": shown["effect"], "apply": ""})
    assert (again.status_code, "Apply and revoke" in again.text, granted.grant()["granted"]) == (409, True, True)


def test_staging_from_a_stale_page_replaces_no_successor_unseen(granted):
    browser, form = granted.browser("ops"), {"text": json.dumps(contract(**EDIT))}
    effect = browser.post("/contract", form).context["effect"]
    [other] = stage(granted, prompt="Another.")["staged"]
    assert browser.post("/contract", form | {"effect": effect, "stage": ""}).status_code == 409
    assert granted.status(SUCCESSOR)["fingerprint"] == other["fingerprint"]
    assert f"Withdrew the successor {other['fingerprint'][:12]}" in words_of(press(granted, "stage", form))


def test_the_drafted_contract_is_the_one_that_was_staged(api):
    def both(**changes):
        made = contract(fallbacks=["spare"], **changes)
        made["surfaces"].append({"name": "chat"})
        made["cells"].append(made["cells"][0] | {"surface": "chat"})
        made["rubrics"][0]["facets"].insert(0, {"name": "tone", "dimensions": [TONE, OK]})
        return made

    api.apply(both())
    edited = both(dimensions=[TONE, OK], policy={"min_catch": 0.6}, scope={"sees": ["output"], "grounding": "it"})
    edited["judges"][0]["params"] = {"response_format": {"schema": {"properties": {"why": {}, "score": {}}}}}
    assert len(api.ok("ops", "/contracts?stage=true", edited)["staged"]) == 2
    press(api, "apply", {"successor_of": CELL})
    assert (api.apply(edited)["changes"], Candidacy.objects.filter(staged=True).count()) == ([], 0)


def test_an_unstaged_judge_is_warned_before_its_soak_gives_up_the_bridge(granted):
    granted.apply(**EDIT)
    granted.report(calls(start=1000, fingerprint=granted.status()["fingerprint"]))
    page = read(granted, "lead", f"{PAGE}/soak-approval")
    assert ("takes a plain frame" in page, "Approving now gives up the old labels" in page) == (True, True)


def test_the_overview_makes_no_query_for_each_successor(granted):
    browser = granted.browser("ops")
    browser.get("/")
    with CaptureQueriesContext(connection) as without:
        browser.get("/")
    before = len(without)
    stage(granted)
    with CaptureQueriesContext(connection) as with_one:
        assert "successor: soaking" in browser.get("/").text
    assert len(with_one) == before
