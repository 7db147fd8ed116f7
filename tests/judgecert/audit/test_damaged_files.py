"""What someone without the key can do to an export. Line N of the fixture, counted from 0, is entry N."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.judgecert.audit.forging import FIRST_KEY, FIXTURE, PUBLIC, Forgery, as_stub, checkpoint, real_lines


@pytest.fixture
def lines():
    return real_lines()


@pytest.fixture
def fault(verify):
    def run(export, *options):
        code, said = verify(export, *options or ("--key", FIRST_KEY))
        assert (code, len(said.splitlines())) == (1, 1), said
        return said

    return run


def test_an_export_of_the_first_release_verifies_with_nothing_set_up(live):
    """The fixture was made by the product and must never be made again: every later release has to verify it."""
    live.env["DATABASE_URL"] = "not a database"
    done = live.run("verify", FIXTURE, "--key", FIRST_KEY.read_text())
    assert done.stdout.startswith("Verified 83 entries, 1 certificate and 1 grant.\n")
    assert "soak approved by lead, confirmed by lead" in done.stdout
    assert done.stderr == ""
    assert not live.home.exists()


def test_the_verifier_loads_no_model():
    script = "import sys, judgecert.audit.verify.summary; print([name for name in sys.modules if 'django.db' in name])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_without_a_key_it_warns(verify):
    code, said = verify(FIXTURE)
    assert (code, "warning: Without --key" in said) == (0, True)


def test_edited(lines, fault):
    lines[11] = lines[11].replace("Broad enough.", "Narrow.")
    lines[74] = lines[74].replace("lead", "ops")
    assert fault(lines).startswith("Fault in entry 11 (line 12): Its hash does not follow")


def test_dropped(lines, fault):
    del lines[30]
    assert fault(lines).startswith("Fault in entry 30 (line 31): Entry 31 is in its place")


def test_reordered(lines, fault):
    lines[30], lines[40] = lines[40], lines[30]
    assert fault(lines).startswith("Fault in entry 30 (line 31): Entry 40 is in its place")


def test_truncated(lines, fault):
    assert fault(lines[:79]).startswith("Fault in the end, after entry 78: The file ends with no signed checkpoint")


def test_truncated_within_a_line(lines, fault):
    assert fault([*lines[:40], lines[40][:50]]).startswith("Fault in line 41, after entry 39: It is not JSON")


def test_truncated_with_the_checkpoint_kept(lines, fault):
    assert fault([*lines[:79], lines[-1]]).startswith("Fault in entry 79: It is missing")


def test_signed_again_with_another_key(fault, verify):
    forged = Forgery().lines()
    assert fault(forged).startswith(f"Fault in the checkpoint: It is signed with the key {PUBLIC}, which is not")
    assert verify(forged, "--key", FIRST_KEY, "--key", PUBLIC)[0] == 0


def test_signed_again_with_a_key_that_the_history_does_not_name(lines, fault):
    assert "but the history names" in fault([*lines[:-1], checkpoint(lines[:-1])], "--key", PUBLIC)


def test_chained_again_under_the_old_checkpoint(lines, fault):
    forgery = Forgery(keys=True)
    forgery.entries[-1]["actor"] = "lead"
    assert "It signs another chain" in fault([*forgery.lines()[:-1], lines[-1]])


def test_a_false_signature(lines, fault):
    lines[-1] = lines[-1].replace("2026-", "2025-")
    assert fault(lines) == "Fault in the checkpoint: Its signature is false.\n"


def test_an_entry_turned_into_a_stub(lines, fault):
    lines[78] = as_stub(lines[78])
    assert fault(lines).startswith("Fault in entry 78 (line 79): Its text is left out")


def test_a_stub_excused_by_a_changed_header(lines, fault):
    lines[78] = as_stub(lines[78])
    lines[0] = lines[0].replace('"cell":null', '"cell":"critic/refunds/policy/reply"')
    assert "The lines are not those that were signed" in fault(lines)


def test_an_entry_outside_the_stated_span(lines, fault):
    lines[0] = lines[0].replace('"last":83', '"last":70')
    assert fault(lines).startswith("Fault in entry 71 (line 72): It lies outside")


def test_added_to_after_the_checkpoint(lines, fault):
    assert fault([*lines, lines[76]]).startswith("Fault in line 86: It comes after the checkpoint")


def test_a_key_given_twice_in_one_line(lines, fault):
    lines[5] = '{"text":"other",' + lines[5][1:]
    assert "the same key twice" in fault(lines)


def test_an_endorsement_moved_to_another_history(fault):
    forgery = Forgery(keys=True)
    forgery.first("soak.approved")["data"]["note"] = "Narrow."
    assert fault(forgery.lines()).startswith("Fault in entry 77 (line 78): The old key did not endorse")


def test_a_rotation_from_a_key_that_was_not_in_force(fault):
    forgery = Forgery(keys=True)
    forgery.add("key.rotated", before=forgery.entries[-1], old=PUBLIC, new=PUBLIC, endorsement="")
    assert "retires a key that was not the one in force" in fault(forgery.lines())


def test_a_rewritten_history_does_not_extend_an_earlier_export(fault, tmp_path):
    earlier, forgery = tmp_path / "earlier.jsonl", Forgery()
    earlier.write_text("".join(forgery.lines()))
    forgery.first("soak.approved")["data"]["note"] = "Narrow."
    assert fault(forgery.lines(), "--extends", earlier).startswith("Fault in entry 11: It differs from the same entry")


def test_a_history_that_was_cut_back_does_not_extend_an_earlier_export(fault):
    forgery = Forgery(keys=True)
    del forgery.entries[76:]
    assert fault(forgery.lines(), "--extends", FIXTURE).startswith("Fault in entry 77: It is missing, but")


def test_a_strangers_continuation_does_not_extend_an_earlier_export(fault):
    forgery = Forgery(keys=True)
    forgery.entries.append(forgery.entries[0] | {"kind": "key.replaced", "data": {"new": PUBLIC}})
    assert "Entry 84 replaced a key that was said to be lost" in fault(forgery.lines(), "--extends", FIXTURE)


def test_a_damaged_earlier_export_is_named(lines, fault, tmp_path):
    (earlier := tmp_path / "earlier.jsonl").write_text("".join(lines[:-1]))
    assert f"of the earlier export, {earlier}" in fault(FIXTURE, "--extends", earlier)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", " \n\n")])
def test_a_trip_through_windows_or_an_editor_is_no_damage(verify, tmp_path, encoding, ending):
    (key := tmp_path / "key.txt").write_bytes(FIRST_KEY.read_text().replace("\n", ending).encode(encoding))
    assert verify(FIXTURE.read_text().replace("\n", ending).encode(encoding), "--key", key)[0] == 0


HEADER = real_lines()[0].encode()


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"", "The file is empty"),
        (b'"seq","at"\r\n', "not CSV"),
        (gzip.compress(HEADER), "not compressed"),
        (b"[]\n", "not a judgecert history"),
        (real_lines()[1].encode(), "header is missing"),
        (HEADER.replace(b'"version":1', b'"version":2'), "reads version 1 of the format, not 2"),
        (HEADER.replace(b'"first":1', b'"first":"1"'), "first: Input should be a valid integer"),
        (HEADER + b"[" * 100_000, "malformed"),
        (HEADER + b"{}", "'type' is missing"),
        (HEADER + b'{"type":"note"}', "neither an entry, a stub nor the checkpoint"),
        (HEADER + b'{"type":"entry","seq":1,"hash":"","text":"\\ud800"}', "malformed"),
        (HEADER + b'{"type":"checkpoint","key":1,"signature":null,"text":""}', "malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_export_gets_a_plain_answer(fault, data, said):
    assert said in fault(data)


def test_bad_arguments_get_a_plain_answer(fault, tmp_path):
    assert fault(tmp_path / "absent").startswith("error: Cannot read")
    assert fault(tmp_path).startswith("error: Cannot read")
    for key in ("", "abc", "返金", FIXTURE, "x" * 5000):
        assert "--key takes the 44 characters" in fault(FIXTURE, "--key", key)


def test_text_in_the_file_cannot_pose_as_the_verifiers_own(fault):
    forgery = Forgery()
    forgery.first("soak.approved")["actor"] = "\x1b[2J\nVerified 83 entries."
    assert "\x1b" not in fault(forgery.lines())


def test_a_reformatted_file_says_so(lines, fault):
    assert "reformatted" in fault([json.dumps(json.loads(line)) + "\n" for line in lines])
