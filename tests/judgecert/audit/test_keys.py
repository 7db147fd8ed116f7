import json
import stat

import pytest

from core.ledger import rotation
from core.ledger.keys import key_file
from core.models import LedgerEntry


@pytest.fixture
def key(cli):
    return lambda *options: cli("key", *options)[1].splitlines()[0]


def test_the_key_is_made_once_and_kept_out_of_the_database(key, export):
    assert key("show") == key("show") == json.loads(export().read_text().splitlines()[-1])["key"]
    key("rotate")
    assert stat.S_IMODE(key_file().stat().st_mode) == 0o600
    assert list(key_file().parent.iterdir()) == [key_file()]
    assert key_file().read_text() not in LedgerEntry.objects.get().text


def test_an_auditor_with_any_key_can_follow_to_the_newest(api, cli, key, export, verify):
    api.apply()
    first, old = key("show"), export()
    second, third = key("rotate"), key("rotate", "--as", "ops")
    assert cli("key", "show", "--all")[1].split() == [first, second, third]
    assert key("show") == third

    assert verify(old, "--key", first)[0] == 0
    for held in (first, second, third):
        assert verify(export(), "--key", held, "--extends", old)[0] == 0
    assert verify(export("--until", "2001-01-01"), "--key", first)[0] == 0
    code, said = verify(old, "--key", third)
    assert (code, "give the key of its time" in said) == (1, True)


def test_only_an_operator_may_be_named_as_rotating(api, cli):
    api.user("aud")
    assert "This needs the role operator" in cli("key", "rotate", "--as", "aud")[1]
    assert rotation.recorded_keys() == []


def test_a_crash_before_the_rotation_is_recorded_keeps_the_old_key(key, monkeypatch):
    before = key("show")
    with monkeypatch.context() as patch:
        patch.setattr(rotation, "record", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            rotation.rotate(actor="ops")
    assert key("show") == before
    assert key("rotate") != before


def test_a_crash_after_the_rotation_is_recorded_is_finished_by_the_next_export(key, export, verify, monkeypatch):
    before = key("show")
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.replace", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            rotation.rotate(actor="ops")
    assert verify(export(), "--key", before)[0] == 0
    assert key("show") != before


def test_a_lost_key_stops_exports_until_it_is_replaced(api, cli, key, export, verify):
    lost, old = key("rotate"), export()
    key_file().unlink()
    assert api.send("aud", "/audit/export").json()["code"] == "wrong_signing_key"
    assert "key rotate --lost" in cli("key", "rotate")[1]

    new = key("rotate", "--lost")
    assert "said to be lost" in verify(export(), "--key", lost)[1]
    code, said = verify(export(), "--key", new, "--extends", old)
    assert (code, "No earlier key endorses the new one" in said) == (0, True)


def test_a_key_file_that_holds_no_key_is_refused(cli, key):
    key("show")
    key_file().write_text("not a key")
    assert cli("export") == (1, "error: A signing key is 32 bytes in base64.")
