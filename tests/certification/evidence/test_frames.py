import hmac
from datetime import timedelta

import pytest

from judges.models import Surface
from tests.support.contracts import CELL, GRADE, call, calls

OTHER = "other/refunds/policy/reply"


def frame(api, cell=CELL):
    rows, path = [], f"/cells/{cell}/frame?limit=1000"
    while path:
        page = api.ok("ops", path)
        rows, path = rows + page["results"], page["next"] and page["next"].partition("/api/v1")[2]
    return rows


def digests(api, cell=CELL):
    return [row["digest"] for row in frame(api, cell)]


def replays(rows, **fields):
    return [call(int(row["input"].split()[1]), mode="replay", model="model-2", **fields) for row in rows]


def test_the_frame_is_the_2000_lowest_hmacs_in_order(api):
    api.to_review(calls(2100))
    surface = Surface.objects.get()
    everything = surface.response_set.values_list("digest", flat=True)
    assert (
        digests(api)
        == sorted(everything, key=lambda d: hmac.digest(surface.seed.encode(), d.encode(), "sha256"))[:2000]
    )


def test_judges_on_a_surface_draw_the_same_responses_and_share_labels(api):
    api.apply(judge="other", prompt="Another prompt.")
    api.to_signature()
    api.report(calls(cell=OTHER))
    assert api.approve(OTHER)["labels_counted"] == 50
    assert digests(api, OTHER) == digests(api)


def test_responses_labelled_before_a_prompt_existed_are_left_out_of_its_frame(api):
    api.to_signature()
    labelled = set(digests(api)[:50])
    api.apply(judge="other", prompt="Tuned on the labels.")
    api.apply(judge="twin", model="model-2")
    api.report(calls(cell=OTHER) + calls(cell="twin/refunds/policy/reply", model="model-2"))
    assert api.approve(OTHER)["labels_counted"] == 0
    assert not labelled & set(digests(api, OTHER))
    assert api.approve("twin/refunds/policy/reply")["labels_counted"] == 50


def test_a_frame_that_runs_out_asks_for_traffic_and_is_extended(api):
    api.to_review(policy={"min_catch": 0.97})
    status, first = api.label_rows(120), digests(api)
    assert (status["state"], "more live traffic" in status["next_step"]) == ("reviewing", True)
    assert api.next_item() is None
    api.report(calls(30, start=120))
    assert api.next_item() is not None
    assert (digests(api)[:120], len(set(digests(api)))) == (first, 150)


def swap_model(api, rows, **changes):
    api.apply(model="model-2", **changes)
    api.report(calls(start=1000, model="model-2") + replays(rows))
    assert api.status()["soak"]["n"] == 120, "replays must not count toward the soak"
    return api.approve()


def test_a_new_model_that_scored_the_whole_frame_inherits_it_with_its_labels(api):
    api.to_grant()
    rows = frame(api)
    assert swap_model(api, rows)["labels_counted"] == 50
    assert len(api.review()) == 5  # Its own outliers, and nothing else.
    certificate = api.sign().json()
    assert (certificate["labels"]["carried_over"], certificate["frames_tried"]) == (50, 2)
    assert frame(api) == rows


@pytest.mark.parametrize(
    ("errors", "scored_again", "carried"), [(120, True, True), (120, False, False), (1, False, True)]
)
def test_an_outage_in_a_replay_is_scored_again_and_never_rejects(api, errors, scored_again, carried):
    api.to_grant()
    rows = frame(api)
    api.apply(model="model-2")
    sent = replays(rows)
    api.report(sent[:-errors] + [one | {"scores": {}, "error": "503"} for one in sent[-errors:]])
    status = swap_model(api, rows if scored_again else [])
    assert (status["state"], status["labels_counted"]) == ("reviewing", 50 if carried else 0)


def test_a_worse_model_is_judged_on_its_own_first_verdicts(api):
    api.to_grant()
    rows = frame(api)
    api.apply(model="model-2")
    api.report(replays(rows, flagged=False) + [one | {"id": f"again-{one['id']}"} for one in replays(rows)])
    assert swap_model(api, [])["state"] == "rejected"


@pytest.mark.parametrize("obstacle", ["one missing", "too old", "new prompt", "revoked"])
def test_nothing_is_inherited_otherwise(api, clock, obstacle):
    api.to_grant()
    rows = frame(api)
    clock.shift(timedelta(days=91 if obstacle == "too old" else 1))
    if obstacle == "revoked":
        api.ok("ops", f"/cells/{CELL}/revocation", {})
    changes = {"prompt": "New."} if obstacle == "new prompt" else {}
    assert swap_model(api, rows[:-1] if obstacle == "one missing" else rows, **changes)["labels_counted"] == 0


def test_a_preview_changes_nothing_and_counts_as_a_try(api):
    api.to_signature()
    rows, before = frame(api), api.status()

    def preview(score):
        scores = [{"digest": row["digest"], "scores": {"ok": score(row)}} for row in rows]
        return api.ok("ops", f"/cells/{CELL}/preview", {"model": "model-2", "scores": scores})

    same, blind = preview(lambda row: row["output"].startswith("good")), preview(lambda row: True)
    assert (same["would_pass"], same["differing"], same["missing"]) == (True, 0, 0)
    assert (blind["outcome"], blind["differing"]) == ("rejected", 60)
    assert {one["labels"]["ok"] for one in blind["differences"]} == {"fail"}
    assert api.status() == before
    assert api.sign().json()["frames_tried"] == 3


def test_a_rejected_number_scale_is_told_of_a_better_mark(api):
    api.to_review(
        [call(n, scores={"grade": 2 if n % 20 == 1 else 4 if n % 2 else 5}) for n in range(120)], dimensions=[GRADE]
    )
    status = api.label_rows()
    assert status["state"] == "rejected"
    assert status["provisional"]["grade"]["better_mark"] == {
        "mark": 5,
        "catch": 1,
        "false_rejection": 0,
        "meets_bars": True,
    }
    assert status["provisional"]["grade"]["auc"] == 1


def test_a_page_of_long_responses_ends_early_and_the_next_goes_on_from_there(api, monkeypatch):
    api.to_review()
    whole = api.ok("ops", f"/cells/{CELL}/frame?limit=1000")["results"]
    monkeypatch.setattr("core.limits.PAGE_CHARACTERS", 3000)
    pages, path = [], f"/cells/{CELL}/frame?limit=1000"
    while path:
        page = api.ok("ops", path)
        pages, path = [*pages, page["results"]], page["next"] and page["next"].partition("/api/v1")[2]
    assert len(pages) > 2
    assert [row for page in pages for row in page] == whole
