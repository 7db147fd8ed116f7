import json
from dataclasses import replace

import httpx
import pytest

from judgecert_client import Draft, FakeServer, Lessons, MemoryStore, Request, SQLiteStore
from tests.client.support import REQUEST, Script, cell_asking, honest, judge

FACTS, TONE, BRIEF = cell_asking("facts", requires_confirmation=True), cell_asking("tone"), cell_asking("brief")
WORDING = {name: f"Mind {name}." for name in ("facts", "tone", "brief", "short")}
SHORT = {"short": lambda response: "long" not in response.output or f"Too long: {response.output}"}


class Desk:
    """Runs jobs with one memory, and says which lessons the producer was handed."""

    def __init__(self, client):
        self.client, self.lessons, self.cells = client, Lessons(WORDING), [FACTS, TONE, BRIEF]

    def job(self, *drafts, request=REQUEST, judge=judge, before_retry=lambda: None, **options):
        script, self.handed = Script(*(Draft(d, absence=False) if isinstance(d, str) else d for d in drafts)), []

        def produce(request, feedback):
            self.handed.append(request.lessons)
            if feedback:
                before_retry()
            return script(request, feedback)

        judges, options = [(cell, judge) for cell in self.cells], {"checks": SHORT} | options
        self.result = self.client.reflect_all(judges, request, produce, lessons=self.lessons, **options)
        return set(self.handed[0])

    def stored(self):
        return {one.slip.name: round(one.confidence, 2) for one in self.lessons.store.load("reply/")}


@pytest.fixture
def server():
    return FakeServer(FACTS, TONE, BRIEF)


@pytest.fixture
def desk(server):
    with server.client() as client:
        yield Desk(client)


def test_a_fixed_slip_is_taught_before_the_next_first_draft_until_it_comes_anyway(client):
    desk = Desk(client)
    assert desk.job("long", "tone", "good") == set()
    assert desk.job("good") == {"Mind tone.", "Mind short."}
    assert desk.stored() == {"tone": 0.64, "short": 0.64}
    assert ["Mind tone." in desk.job("tone", "good") for _ in range(5)] == [True, True, True, False, False]
    assert desk.job("good") == {"Mind short."}


@pytest.mark.parametrize(
    "drafts",
    [
        ("tone", "still tone"),
        ("tone", "brief", "tone"),
        ("tone", "facts", honest("facts")),
        ("facts", "good"),
        ("long", "still long"),
        (honest("long"), "invented"),
        ("tone", OSError()),
    ],
)
def test_nothing_is_learnt_from_a_retry_that_did_not_pass_or_from_missing_data(desk, drafts):
    desk.job(*drafts)
    assert desk.stored() == {}


def test_a_fix_that_broke_another_facet_teaches_nothing_though_the_next_fix_does(desk):
    desk.job("tone", "brief", "good")
    assert desk.stored() == {"brief": 0.6}


def test_a_cell_with_no_grant_neither_teaches_nor_stops_a_lesson(desk, server):
    server.revoke(BRIEF)
    desk.job("tone brief", "good")
    assert desk.stored() == {"tone": 0.6}
    desk.lessons = Lessons(WORDING)
    desk.job("tone", "brief")
    assert desk.stored() == {"tone": 0.6}


@pytest.mark.parametrize("change", [{"error": "Timed out."}, {"model": "spare"}])
def test_only_a_granted_verdict_moves_confidence(desk, change):
    desk.job("tone", "good")
    for text in ("good", "tone"):
        assert desk.job(text, judge=lambda *args: replace(judge(*args), **change)) == {"Mind tone."}
        assert desk.stored() == {"tone": 0.6}


@pytest.mark.parametrize("granted_again", [False, True])
def test_lessons_end_with_their_grant_and_a_new_grant_does_not_revive_them(desk, server, granted_again):
    desk.job("long", "tone", "good")
    server.revoke(TONE)
    if granted_again:
        server.grant(TONE)
    assert (desk.job("good"), desk.stored()) == ({"Mind short."}, {"short": 0.64})


def test_a_revocation_in_mid_loop_takes_the_lesson_from_the_next_retry(desk, server):
    desk.job("tone", "good")
    desk.job("brief", "facts", "good", before_retry=lambda: server.revoke(TONE))
    assert desk.handed == [("Mind tone.",), ("Mind tone.",), ()]


@pytest.mark.parametrize(
    "reply", [None, {"granted": False, "status": "suspended"}, {"granted": False}, {"grant_id": None}]
)
def test_a_doubt_about_the_grant_holds_its_lessons_back_but_keeps_them(connect, desk, server, reply):
    def doubtful(request):
        if not request.url.path.endswith("/grant"):
            return server.handle(request)
        return httpx.Response(200, json=reply and json.loads(server.handle(request).content) | reply)

    desk.job("long", "tone", "good")
    sure, desk.client = desk.client, connect(doubtful)
    assert desk.job("good") == {"Mind short."}
    desk.client = sure
    assert desk.job("good") == {"Mind short.", "Mind tone."}


def test_an_older_server_names_no_grant_so_only_checks_teach(connect, server):
    desk = Desk(connect(lambda request: httpx.Response(200, text=server.handle(request).text.replace("grant_id", "x"))))
    desk.job("long", "tone", "good")
    assert (desk.result.reason, desk.stored()) == ("passed", {"short": 0.6})


def test_a_lesson_applies_only_where_its_slip_is_looked_for(desk):
    desk.job("long", "tone", "good")
    assert desk.job("good", when=lambda request: False) == {"Mind short."}
    assert desk.job("good", checks={}) == {"Mind tone."}
    assert desk.job("good", request=Request("question", producer="another")) == set()
    desk.cells = [BRIEF]
    assert desk.job("good") == {"Mind short."}


def test_only_a_few_are_handed_and_the_wording_may_decline(desk):
    desk.lessons = Lessons(lambda slip, request: None if slip.name == request.input else slip.name, most=1)
    desk.job("tone brief", "good")
    desk.job("brief", "good")
    assert [desk.job("good", request=Request(text)) for text in ("question", "brief")] == [{"brief"}, {"tone"}]


def test_no_word_of_one_customer_reaches_the_wording_the_store_or_another_prompt(desk, server, tmp_path):
    desk.lessons = Lessons(lambda *given: repr(given), SQLiteStore(tmp_path / "lessons.db"))
    desk.job("long SECRET", "tone SECRET", "SECRET", request=Request("SECRET", grounding="SECRET", group="SECRET"))
    assert len(handed := desk.job("good")) == 2
    desk.lessons.store.close()
    assert "SECRET" not in repr(handed) + (tmp_path / "lessons.db").read_text("latin-1")
    assert "Slip" not in json.dumps(server.calls)


class Broken(MemoryStore):
    def load(self, scope):
        raise OSError("The disk is gone.")


@pytest.mark.parametrize("lessons", [Lessons(WORDING, Broken()), Lessons(lambda *_: 1 / 0), Lessons({"tone": 7})])
def test_a_fault_in_the_store_or_the_wording_costs_no_response(desk, lessons, caplog):
    desk.lessons = lessons
    assert [desk.job("tone", "good") for _ in range(2)] == [set(), set()]
    assert (desk.result.reason, caplog.records[0].levelname) == ("passed", "ERROR")


@pytest.mark.parametrize(
    "bad", [{"wording": ["Mind."]}, {"store": "lessons.db"}, {"most": 0}, {"drop_below": 0.6}, {"drop_below": -1}]
)
def test_a_bad_setting_raises_at_start_up(bad):
    with pytest.raises((TypeError, ValueError), match=r"must|not a store"):
        Lessons(**{"wording": WORDING} | bad)
