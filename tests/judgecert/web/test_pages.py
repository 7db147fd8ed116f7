import html
import re
from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from certification.models import Certificate
from judgecert.bootstrap import APPS
from judges.models import Response
from tests.support.contracts import CELL, GRADE, MODEL, OK, call, calls, contract, truth

PAGE = f"/cells/{CELL}"
HOSTILE = '<img src=x onerror="alert(1)">{{ 7|add:7 }}'


def many_cells(start, stop):
    """Ten judges to a surface; the first ten share one with the cell under test."""
    judges = [{"name": f"j{n}", "model": "m", "prompt": "p"} for n in range(10)]
    cell = contract()["cells"][0]
    cells = [
        cell | {"judge": f"j{n % 10}", "surface": f"s{n // 10}" if n >= 10 else "reply"} for n in range(start, stop)
    ]
    return {"judges": judges, "surfaces": [{"name": f"s{n}"} for n in range(1, stop // 10 + 1)], "cells": cells}


def test_each_page_makes_as_many_queries_at_1000_cells_as_at_10(api):
    api.to_grant()
    api.apply(judge="waiting")
    api.apply(judge="passed")
    api.apply(judge="reviewed", policy={"min_catch": 0.95})
    waiting, passed, reviewed = (f"{judge}/refunds/policy/reply" for judge in ("waiting", "passed", "reviewed"))
    api.report(calls(cell=waiting) + calls(cell=passed) + calls(cell=reviewed))
    api.approve(passed)
    api.label_rows(cell=passed)
    api.approve(reviewed)
    api.answer(api.next_item(cell=reviewed), "unsure")
    api.wait()
    pages = {
        "both": ["/", "/review", "/disputes", f"/cells/{waiting}/soak-approval", f"/cells/{passed}/confirmation"],
        "ops": ["/", PAGE, f"{PAGE}/examples?dimension=ok&kind=caught", "/surfaces/reply", "/upload"],
        "aud": ["/history", "/history/as-of", f"/certificates/{Certificate.objects.get().pk}", "/tokens"],
    }
    pages["ops"] += ["/people", f"/contract?cell={CELL}", "/workload"]
    browsers = {user: api.browser(user) for user in pages}

    def queries():
        counts = {}
        for user, path in [(name, path) for name, paths in pages.items() for path in paths]:
            browsers[user].get(path)
            with CaptureQueriesContext(connection) as captured:
                assert browsers[user].get(path).status_code == 200, path
            counts[user, path] = len(captured)
        return counts

    api.apply(many_cells(0, 6))
    at_ten = queries()
    api.apply(many_cells(6, 996))
    connection.queries_log.clear()
    assert queries() == at_ten
    assert "too long to edit here" in browsers["ops"].get("/contract").text
    first = browsers["ops"].get("/")
    assert (first.text.count('class="pill'), first.context["page"].paginator.count) == (60, 1000)
    assert browsers["ops"].get("/?q=j3+s42&state=soaking").text.count('class="pill') == 1


def test_users_text_stays_text_on_every_page(api):
    hostile = {"context": [{"role": HOSTILE}], "grounding": HOSTILE, "critique": HOSTILE, "producer": HOSTILE}
    dimension = OK | {"question": HOSTILE, "guidance": HOSTILE}
    api.apply(prompt=HOSTILE, dimensions=[dimension])
    api.report([*calls(**hostile, tags={HOSTILE: HOSTILE}, url="javascript:alert(1)"), call(999, model=HOSTILE)])
    api.wait()
    seen = [api.browser("lead").get(f"{PAGE}/soak-approval")]
    api.approve()
    seen.append(api.browser("rev").get("/review"))
    api.label_rows()
    seen.append(api.browser("lead").get(f"{PAGE}/confirmation"))
    number = api.sign(note=HOSTILE).json()["id"]
    paths = [
        PAGE,
        f"{PAGE}/timeline",
        f"{PAGE}/examples?dimension=ok&kind=caught",
        "/surfaces/reply",
        "/history",
        f"/certificates/{number}",
    ]
    for page in seen + [api.browser("aud").get(path) for path in paths]:
        assert html.escape(HOSTILE) in page.text
        assert "<img src=x" not in page.text
        assert 'href="javascript' not in page.text
        assert "default-src 'none'" in page["Content-Security-Policy"]


def test_no_page_shows_a_verdict_that_is_still_the_viewers_to_label_or_settle(api):
    api.to_signature()
    second = api.next_item("rev2")
    marker = f">critique {second['response']['input'].split()[1]}<"
    kinds = [f"{PAGE}/examples?dimension=ok&kind={kind}&page={n}" for kind in ("caught", "agreed") for n in (1, 2)]

    def shown_to(user):
        paths = ["/", PAGE, f"{PAGE}/confirmation", "/disputes", "/review", "/surfaces/reply", *kinds]
        return any(marker in api.browser(user).get(path).text for path in paths)

    assert (shown_to("lead"), shown_to("both"), shown_to("rev2")) == (True, False, False)
    api.answer(second, "pass" if truth(second["response"]) == "fail" else "fail", "rev2")
    assert (shown_to("lead"), shown_to("both"), shown_to("aud")) == (False, False, True)


def test_a_queue_held_by_others_does_not_say_that_it_is_finished(api):
    api.to_review(policy={"min_catch": 0.97})
    api.label_rows(119)
    assert api.next_item()
    api.review(user="rev2")
    assert "held by others" in api.browser("rev2").get("/review").text


def test_a_contract_is_applied_only_with_the_effect_that_was_shown(api):
    api.to_signature()
    browser, text = api.browser("ops"), str(contract(model="model-2"))
    shown = browser.post("/contract", {"text": text})
    assert "It revokes no grant" in shown.text
    api.sign()
    refused = browser.post("/contract", {"text": text, "apply": "", "effect": shown.context["effect"]})
    assert (refused.status_code, f"It revokes the grant of <b>{CELL}" in refused.text) == (409, True)
    assert api.grant()["granted"]


def test_a_soak_is_not_approved_without_the_attestation(api):
    api.apply()
    api.report(calls())
    api.wait()
    browser = api.browser("lead")
    page = browser.get(f"{PAGE}/soak-approval")
    assert "Under a week" in page.text
    form = {"seen_candidacy": page.context["candidacy"].pk, "answer": "approve", "note": "Kept."}
    refused = browser.post(f"{PAGE}/soak-approval", form)
    assert ("needs your attestation" in refused.text, "Kept." in refused.text) == (True, True)
    assert api.state() == "awaiting_soak_approval"


@pytest.mark.parametrize(("scores", "failing"), [([1, 2, 3, 5], 2), ([1, 2.99, 3, 4.5], 2)])
def test_the_histogram_splits_exactly_at_the_pass_mark(api, scores, failing):
    api.apply(dimensions=[GRADE])
    api.report([call(n, scores={"grade": score}) for n, score in enumerate(scores)])
    api.wait()
    columns = api.browser("ops").get(PAGE).context["dimensions"][0]["histogram"].columns
    assert sum(column.times for column in columns) == len(scores)
    assert sum(column.times for column in columns if column.fails) == failing


def test_a_bad_upload_is_explained_on_the_form(api):
    api.apply()
    page = api.browser("ops").post(
        "/upload", {"cell": CELL, "file": SimpleUploadedFile("a.csv", b"id,output,ok\n1,x,yes")}
    )
    assert (page.status_code, "model" in page.context["error"]) == (400, True)


def test_an_upload_takes_its_responses_from_a_second_file(api):
    api.apply()
    files = {"file": b"id,trace,ok\n1,t-1,yes", "join": b"key,output\nt-1,Hello."}
    form = {name: SimpleUploadedFile("same-name.csv", text) for name, text in files.items()}
    form |= {"cell": CELL, "model": MODEL, "mode": "live", "join_on": "trace=key"}
    assert api.browser("ops").post("/upload", form).context["outcome"].parts[0].counts["new"] == 1
    assert Response.objects.get().parts["output"] == "Hello."


def test_no_two_stylesheets_define_one_class():
    """A page loads several, and would get both definitions."""
    sheets = (APPS / "core" / "static" / "judgecert").glob("*.css")
    defined = Counter(name for sheet in sheets for name in set(re.findall(r"(?m)^\.([\w-]+) \{", sheet.read_text())))
    assert defined.most_common(1)[0][1] == 1, defined.most_common(1)
