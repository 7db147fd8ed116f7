from judges.calls import warnings
from judges.calls.receipts import MOST_NOTICES
from tests.support.contracts import call
from tests.support.meanwhile import after


def test_names_are_suggested_once_the_lock_is_gone_and_only_for_warnings_that_can_be_shown(api, monkeypatch):
    api.apply()
    searches = after(monkeypatch, warnings, "near", lambda: None)
    receipt = api.report([call(n, scores={"ok": True, "okk": 1, f"odd-{n}": 1}) for n in range(2 * MOST_NOTICES)])
    first = receipt["warnings"][0]
    assert (first["detail"], first["calls"]) == ("There is no dimension 'okk'. Did you mean 'ok'?", 2 * MOST_NOTICES)
    assert searches == [False] * MOST_NOTICES
