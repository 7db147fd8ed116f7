from datetime import timedelta

import pytest
from django.test import Client

from core.accounts import links, users
from core.accounts.tokens import create_token
from core.errors import Refusal
from core.models import LedgerEntry, Token, User

PASSWORD = "correct horse battery"


def path_of(link):
    return "/" + link.split("/", 3)[3]


def test_the_first_user_link_works_once(db):
    link, client = path_of(links.first_user_link()), Client()
    assert client.get(link + "x").status_code == 404
    assert "too short" in client.post(link, {"name": "first", "password": "short"}).text
    assert client.post(link, {"name": "first", "password": PASSWORD}, follow=True).status_code == 200
    assert Client().post(link, {"name": "second", "password": PASSWORD}).status_code == 404
    assert len(User.objects.get().roles) == 5


def test_a_password_link_works_once(api):
    link, client = path_of(links.password_link(api.user("rev"))), Client()
    client.post(client.get(link)["Location"], {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.get("/review").status_code == 200
    assert "used up" in Client().get(link, follow=True).text


def test_a_new_password_link_ends_the_older_ones(api):
    user = api.user("rev")
    made = [links.password_link(user), *(links.reset_link(api.user("rev"), actor="ops") for _ in range(2))]
    assert ["used up" in Client().get(path_of(link), follow=True).text for link in made] == [True, True, False]


def test_capitals_make_no_difference_to_a_name(api, cli):
    rita = users.add_user(name="Rita", roles=["operator"], actor="test")
    rita.set_password(PASSWORD)
    rita.save()
    assert Client().post("/login", {"username": "rita", "password": PASSWORD}).status_code == 302
    assert "already a user 'Rita'. Capitals" in cli("user", "add", "rita", "--role", "auditor")[1]
    assert "lock you out" in cli("user", "deactivate", "RITA", "--as", "rita")[1]
    cli("token", "create", "rita")
    assert "of Rita" in cli("token", "revoke", "riTA")[1]


def test_logins_are_throttled_for_that_name_alone(api, clock):
    for name in ("rev", "lead"):
        user = api.user(name)
        user.set_password(PASSWORD)
        user.save()

    def log_in(name, password):
        return Client().post("/login", {"username": name, "password": password}).status_code

    assert [log_in(name, "guess") for name in ["rev", "REV"] * 5][-2:] == [200, 429]
    assert (log_in("rev", PASSWORD), log_in("lead", PASSWORD), log_in("a\x00b", "x")) == (429, 302, 200)
    clock.shift(timedelta(minutes=16))
    assert log_in("rev", PASSWORD) == 302


def test_tokens_are_stored_hashed_expire_and_stop_at_once(api, cli, clock):
    api.tokens["ops"] = secret = create_token(api.user("ops"), actor="test", days=1)
    assert secret not in str([*Token.objects.values(), *LedgerEntry.objects.values()])
    assert api.send("ops", "/cells").status_code == 200
    clock.shift(timedelta(days=1, seconds=1))
    assert api.send("ops", "/cells").status_code == 401
    assert api.send("aud", "/cells").status_code == 200
    assert cli("token", "revoke", api.token("aud"))[0] == 0
    assert api.send("aud", "/cells").status_code == 401


def test_deactivation_ends_logins_tokens_and_leases_for_good(api, cli):
    api.to_review()
    item, browser = api.next_item(), api.browser("rev")
    cli("user", "deactivate", "rev")
    assert api.next_item("rev2")["response"] == item["response"]
    cli("user", "reactivate", "rev")
    assert (browser.get("/review").status_code, api.send("rev", "/reviews/next", {}).status_code) == (302, 401)


def test_a_service_account_is_never_a_reviewer_or_an_approver(db):
    robot = users.add_user(name="robot", roles=["producer"], service=True, actor="test")
    with pytest.raises(Refusal, match="neither reviewer nor approver"):
        users.set_roles(robot, ["approver"], actor="test")


def test_nobody_makes_a_token_for_another_person(api):
    api.user("lead")
    refused = api.browser("ops").post("/tokens", {"owner": "lead"})
    assert (refused.status_code, "theirs alone to make" in refused.text) == (400, True)
    assert not Token.objects.exists()


def test_with_two_persons_commands_need_a_name_and_nobody_promotes_themselves(cli, settings):
    settings.TWO_PERSON = True
    assert cli("user", "add", "ops", "--role", "operator")[0] == 0
    assert "--as USER" in cli("user", "add", "rev", "--role", "reviewer")[1]
    assert cli("user", "add", "rev", "--role", "reviewer", "--as", "ops")[0] == 0
    assert "needs the role operator" in cli("token", "create", "ops", "--as", "rev")[1]
    assert "Another operator" in cli("user", "roles", "ops", "--role", "operator", "approver", "--as", "ops")[1]


def test_the_first_user_link_lasts_until_someone_operates_the_site_or_logs_in(api):
    api.user("rev")
    assert links.needs_first_user()
    api.browser("rev")
    assert not links.needs_first_user()
    User.objects.update(last_login=None)
    api.user("ops")
    assert not links.needs_first_user()
