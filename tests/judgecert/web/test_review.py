import re

from certification.models import Label


def item_on(page):
    return re.search(r'id="item" class="card" method="post" action="(.*?)"', page.text)[1]


def fate_on(page):
    return re.search(r'id="fate".*?>(.*?)</p>', page.text)[1]


def test_without_its_script_the_desk_gives_a_receipt_for_everything_and_a_reload_keeps_the_reveal(api):
    api.to_review()
    desk = api.browser("rev")
    first = item_on(desk.get("/review"))
    assert fate_on(desk.post(first, {"label:ok": "pass", "note": "Hm."})) == "Saved: pass, with your note."
    assert "you said pass" in desk.get("/review").text
    for sent, receipt in [
        ({"critique": "wrong", "judge": 0}, "Noted: the critique was wrong."),
        ({"label:ok": "pass", "correction": 1}, "Your answer stands as pass."),
        ({"label:ok": "fail", "correction": 1}, "Corrected to fail. It waits for an approver."),
        ({"hand_back": 1}, "Not handed back: your answer to it had been saved."),
    ]:
        assert fate_on(desk.post(first, sent)) == receipt


def test_a_refused_answer_is_given_back_and_one_from_another_login_is_not_taken(api):
    api.to_review()
    desk = api.browser("rev")
    item = item_on(desk.get("/review"))
    assert desk.post(item, {"label:ok": "fail", "reviewer": "rev2"}).status_code == 403
    desk.post(item, {"hand_back": 1})
    assert fate_on(desk.post(item, {"label:ok": "fail", "note": "<b>"})).endswith("You said fail. Your note: &lt;b&gt;")
    assert not Label.objects.exists()


def test_second_reviews_count_down_to_the_last(api):
    api.to_signature()
    desk, left = api.browser("rev2"), []
    while found := re.search(r"counted, (\d+) left", desk.get("/review").text):
        left.append(int(found[1]))
        api.answer(api.next_item("rev2"), user="rev2")
    assert left[:1] > [1]
    assert left == list(range(left[0], 0, -1))
    assert api.next_item("rev2") is None
