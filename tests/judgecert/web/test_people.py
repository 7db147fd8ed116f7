"""The pages for people and tokens."""

from core.accounts.users import set_roles
from core.models import Token, User
from tests.support.pages import send, words_of


def test_a_refused_token_keeps_its_options_and_a_reload_makes_no_second(api):
    api.apply()
    ops, typed = api.browser("ops"), {"owner": "service", "days": "30"}
    ops.post("/people", {"name": "service", "roles": ["producer"], "service": "on"})
    made = Token.objects.filter(user__name="service")
    refused = send(ops, ops.get("/tokens"), surfaces="repyl", **typed)
    assert ("Did you mean 'reply'?" in words_of(refused), made.count()) == (True, 0)
    assert ('value="service" selected' in refused.text, 'name="days" value="30"' in refused.text) == (True, True)
    shown = send(ops, refused, surfaces="reply", **typed)
    assert (shown.redirect_chain, "on reply. It expires in 30 days." in shown.text) == ([("/tokens", 302)], True)
    api.tokens["bot"] = secret = shown.context["secret"]
    assert (secret in ops.get("/tokens").text, made.count(), api.grant()["status"]) == (False, 1, "none")


def test_a_token_is_revoked_after_a_question_and_only_by_its_owner_or_an_operator(api):
    api.token("aud")
    path, browser = f"/tokens/{Token.objects.get().pk}/revoke", api.browser("aud")
    assert api.browser("rev").post(path).status_code == 404
    page = browser.get(path)
    assert api.send("aud", "/cells").status_code == 200
    assert "Revoked the token" in send(browser, page).text
    assert (api.send("aud", "/cells").status_code, send(browser, page).status_code) == (401, 409)


def test_a_refused_user_keeps_what_was_typed_and_a_link_is_shown_once(api):
    ops = api.browser("ops")
    refused = ops.post("/people", {"name": "robot", "roles": ["approver", "auditor"], "service": "on"})
    form = refused.context["adding"]
    assert [form[name].value() for name in ("name", "roles", "service")] == ["robot", ["approver", "auditor"], True]
    link = ops.post("/people", {"name": "rita", "roles": ["approver"]}, follow=True).context["link"]
    assert ("/password/" in link, link in ops.get("/people").text) == (True, False)


def test_roles_from_a_stale_page_do_not_undo_a_colleagues_change(api):
    both, ops = api.user("both"), api.browser("ops")
    page = ops.get("/people")
    set_roles(both, ["reviewer"], actor="another")
    stale = send(ops, page, answer="roles", roles=["reviewer", "approver", "auditor"])
    assert ("another: Made both reviewer." in words_of(stale), api.user("both").roles) == (True, ["reviewer"])
    assert "both is now auditor" in send(ops, stale, answer="roles", roles=["auditor"]).text


def test_deactivating_first_says_what_ends_and_ends_no_token_unseen(api):
    ops, path = api.browser("ops"), f"/people/{api.user('rev').pk}/deactivate"
    page = ops.get(path)
    assert ("no token in use" in page.text, "Nobody else is reviewer" in page.text) == (True, True)
    api.token("rev")
    stale = send(ops, page)
    assert ("1 token stops working" in words_of(stale), User.objects.get(name="rev").is_active) == (True, True)
    assert "rev is deactivated, and 1 token revoked." in send(ops, stale).text
