import html
from datetime import timedelta

from certification.models import Certificate
from tests.support.contracts import CELL, calls

PAGE = f"/cells/{CELL}"


def test_a_refusal_and_a_change_of_terms_are_shown_to_approvers_with_who_and_why(api):
    api.apply()
    api.report(calls())
    api.approve(approved=False, note="Only Mondays.")
    api.apply(policy={"min_catch": 0.8})
    page = api.browser("lead").get(PAGE)
    changed, refused, *_ = [event for event in page.context["timeline"]["events"] if event.actor in ("ops", "lead")]
    assert (refused.actor, refused.lines[0].sentence) == ("lead", "Asked for a soak of 194. Only Mondays.")
    [difference] = changed.lines[0].edit.others
    assert (changed.actor, dict(difference)) == ("ops", {"path": "policy.min_catch", "before": 0.5, "after": 0.8})
    assert all(text in page.text for text in ("Only Mondays.", "Changed the terms.", "policy.min_catch"))
    api.report(calls(start=200))
    api.wait()
    assert "Only Mondays." in api.browser("both").get(f"{PAGE}/soak-approval").text


def test_an_edit_and_all_that_it_ends_are_one_event_that_gives_its_reason_once(api, clock):
    api.to_grant()
    clock.shift(timedelta(minutes=1))
    api.apply(prompt="Check it twice.")
    page = api.browser("ops").get(f"{PAGE}/timeline")
    edit, *earlier = page.context["timeline"]["events"]
    said = " ".join(line.sentence for line in edit.lines)
    [reason] = edit.reasons
    assert (said.count(reason), "The grant was revoked." in said, " twice.</ins>" in page.text) == (1, True, True)
    assert earlier[-1].lines[1].sentence.endswith("The cell was created.")
    assert "Signed certificate" in html.unescape(page.text)


def test_the_oldest_revision_on_a_page_is_compared_with_the_one_before_it(api):
    for days in range(1, 16):
        api.apply(policy={"min_days": days})
    page = api.browser("ops").get(PAGE)
    edits = [line.edit for event in page.context["timeline"]["events"] for line in event.lines]
    assert sorted((one.before, one.after) for edit in edits for one in edit.others) == [
        (n, n + 1) for n in range(3, 15)
    ]
    assert f'href="{PAGE}/timeline"' in page.text


def test_the_history_finds_cells_by_any_part_of_their_names(api):
    api.apply()
    api.apply(judge="other")
    auditor = api.browser("aud")

    def places(words):
        rows = auditor.get("/history", {"cell": words}).context["rows"]
        return {row["entry"].subject.partition("/")[0] for row in rows}

    assert (places("Crit reply"), places("refunds"), places("nothing")) == ({"critic"}, {"critic", "other"}, set())
    assert CELL in b"".join(auditor.get("/history/download?cell=crit&format=csv").streaming_content).decode()
    assert "matches 2 cells" in auditor.get("/history/download?cell=refunds").text


def test_a_certificate_states_the_question_and_what_passes(api):
    api.to_grant()
    page = api.browser("aud").get(f"/certificates/{Certificate.objects.get().pk}").text
    assert ("Is it right?" in page, "It passes on true." in page) == (True, True)
