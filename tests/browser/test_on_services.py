"""The main journey in brief, on PostgreSQL with a real worker. There is no beat, so each job must be announced."""

import json

import pytest

from tests.browser.visitor import PASSWORD
from tests.support.contracts import CELL, calls, contract
from tests.support.live import LiveSite
from tests.support.services import Postgres, Redis

pytestmark = [pytest.mark.browser, pytest.mark.services]


@pytest.fixture
def site(tmp_path):
    with (
        Postgres(fsync="off") as postgres,
        Redis() as redis,
        LiveSite(tmp_path, DATABASE_URL=postgres.new_database("journey"), REDIS_URL=redis.url) as site,
    ):
        yield site


def test_one_person_goes_from_an_empty_database_to_a_grant_and_revokes_it(site, visit):
    server, person = site.serve(), visit(site)
    site.start("worker", "--concurrency", 1)
    person.page.goto(server.log.read_text().partition("first user: ")[2].split()[0])
    person.fill("Name", "first")
    person.fill("Password", PASSWORD)
    person.press("Create and log in")
    person.press("Tokens")
    person.press("Create a token")
    site.tokens = dict.fromkeys(["bot", "lead", "rev"], person.page.locator("#secret").inner_text())
    person.press("Contract")
    person.fill("YAML or JSON", json.dumps(contract()))
    person.press("Show the effect")
    person.press("Apply")
    person.sees("Applied")

    site.report(calls())
    assert site.state() == "awaiting_soak_approval"
    person.page.goto(f"/cells/{CELL}/soak-approval")
    person.page.get_by_label("I attest").check()
    person.press("Approve and draw the sample")
    person.sees("review can begin")
    site.review(limit=45)
    person.press("Review")
    assert person.review(lambda text: text.startswith("bad")) >= 5
    person.sign()

    person.press("Revoke or restart…")
    person.fill("Why", "A drill.")
    person.press("Revoke")
    person.sees("That ended the grant")
    assert site.grant()["reason"] == "revoked_by_person"
