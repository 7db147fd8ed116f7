import html
import re

from hypothesis import given
from hypothesis import strategies as st

from judgecert.web.text_diffs import text_diff
from tests.support.contracts import CELL, GRADE, OK, call
from tests.support.trials import TRIALS, label, labelled_site, run_trial

MISTAKES = f"/cells/{CELL}/mistakes"
HOSTILE = '<img src=x onerror="alert(1)">'


def listed(api, path, user="ops"):
    """The numbers of the responses that a page shows."""
    page = api.browser(user).get(path)
    assert page.status_code == 200
    return {int(number) for number in re.findall(r"reply (\d+)<", page.text)}


def test_the_mistakes_are_the_labelled_ones_with_their_critiques_and_notes(api):
    labelled_site(api)
    assert listed(api, MISTAKES) == {1, 2, 3, 5}
    page = api.browser("aud").get(MISTAKES).text
    assert all(text in page for text in (">critique 5<", ">note 5<", "<b>3</b> missed", "language=de (2)"))
    assert f'href="{MISTAKES}"' in api.browser("ops").get(f"/cells/{CELL}").text


def test_the_filters_are_in_the_address(api):
    labelled_site(api)
    assert listed(api, f"{MISTAKES}?kind=missed") == {1, 3, 5}
    assert listed(api, f"{MISTAKES}?tag=language%3Dde") == {1, 2}
    assert listed(api, f"{MISTAKES}?tag=language%3Dde&kind=falsely_rejected&dimension=ok&page=9") == {2}
    assert listed(api, f"{MISTAKES}?tag=none") == set()
    assert api.browser("ops").get(f"{MISTAKES}?dimension=okk").status_code == 404


def test_a_response_is_shown_only_once_every_question_is_labelled_and_under_the_dimension_that_is_wrong(api):
    api.apply(dimensions=[OK, GRADE])
    api.report([call(1, scores={"ok": True, "grade": 1}), call(3, scores={"ok": False})])
    label(api, [1, 3], names=["ok"])
    assert listed(api, MISTAKES) == set()
    label(api, [1, 3], names=["grade"])
    assert [listed(api, f"{MISTAKES}?dimension={name}") for name in ("ok", "grade")] == [{1}, {3}]


def test_a_verdict_that_is_still_the_viewers_to_give_is_in_no_example_and_no_figure(api):
    api.to_signature()
    second = int(api.next_item("rev2")["response"]["input"].split()[1])
    number = run_trial(api, wrong={second})["id"]
    assert [listed(api, f"{TRIALS}/{number}", user) for user in ("lead", "both")] == [{second}, set()]
    reports = [api.ok(user, f"{TRIALS}/{number}") for user in ("lead", "both")]
    assert [(one["broken"], len(one["examples"]), one["hidden"] > 0) for one in reports] == [
        (1, 1, False),
        (0, 0, True),
    ]
    assert ["1 broken" in api.browser(user).get(TRIALS).text for user in ("lead", "both")] == [True, False]

    api.apply(prompt="Check it twice.")  # The trial's verdicts are now the present judge's.
    assert listed(api, MISTAKES) == {second}


def test_a_mistake_is_hidden_from_the_approver_who_must_settle_another_of_its_questions(api):
    api.apply(dimensions=[OK, GRADE])
    api.report([call(1, scores={"ok": True, "grade": 1})])
    label(api, [1], names=["ok"])
    label(api, [1], names=["grade"], value="unsure")
    assert [listed(api, MISTAKES, user) for user in ("ops", "lead")] == [{1}, set()]
    assert "<b>0</b> missed" in api.browser("lead").get(MISTAKES).text


def test_each_trial_is_kept_with_its_differences_and_examples(api):
    labelled_site(api)
    first = run_trial(api, wrong={3, 10})["id"]
    run_trial(api, prompt="Check it.", model="model-2")
    api.apply(prompt="Another.")
    page = api.browser("aud").get(TRIALS).text
    assert all(text in page for text in ("<ins> it twice.</ins>", ">model-2</ins>", "never certify", "been replaced"))
    shown = {show: listed(api, f"{TRIALS}/{first}?show={show}") for show in ("", "broken", "fixed", "still_wrong")}
    assert shown == {"": {10}, "broken": {10}, "fixed": {1, 2, 5}, "still_wrong": {3}}
    page = api.browser("aud").get(f"{TRIALS}/{first}").text
    assert all(text in page for text in (">critique 10<", ">tried 10<", ">note 10<", "never certify"))


def test_users_text_stays_text(api):
    api.apply()
    api.report([call(1, flagged=False, critique=HOSTILE, tags={HOSTILE: HOSTILE, "items": 1})])
    label(api, [1], note=HOSTILE)
    number = run_trial(api, prompt=HOSTILE, model=HOSTILE, critique=HOSTILE)["id"]
    for path in (MISTAKES, f"{MISTAKES}?tag={HOSTILE}", TRIALS, f"{TRIALS}/{number}"):
        page = api.browser("ops").get(path).text
        assert (html.escape(HOSTILE) in page, "<img src=x" in page) == (True, False), path


@given(st.text("ab \n", max_size=60), st.text("ab \n", max_size=60))
def test_a_diff_holds_both_texts_whole(before, after):
    pieces = text_diff(before, after)
    assert "".join(piece.text for piece in pieces if piece.kind != "added") == before
    assert "".join(piece.text for piece in pieces if piece.kind != "removed") == after


def test_a_diff_of_a_long_prompt_shows_the_changed_word_in_its_place():
    prompt = "".join(f"Rule {number} is strict.\n" for number in range(500))
    pieces = text_diff(prompt, prompt.replace("Rule 250 is strict.", "Rule 250 is lenient."))
    assert [piece for piece in pieces if piece.kind != "same"] == [
        ("gap", ""),
        ("removed", " strict."),
        ("added", " lenient."),
        ("gap", ""),
    ]
