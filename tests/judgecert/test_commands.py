import json
import subprocess
import sys

import pytest

from tests.support.contracts import CELL, calls, contract


def test_status_brings_the_cell_up_to_date_and_prints_the_routes_json(api, cli):
    api.apply()
    api.report(calls())
    code, printed = cli("status", CELL, "--json")
    assert (code, json.loads(printed)["state"]) == (0, "awaiting_soak_approval")
    assert json.loads(printed) == api.ok("ops", f"/cells/{CELL}")
    assert "Did you mean" in cli("status", CELL[:-1])[1]


def test_apply_shows_the_changes_and_the_grants_that_they_revoke(api, cli, tmp_path):
    api.to_grant()
    (file := tmp_path / "contract.json").write_text(json.dumps(contract(model="model-2")))
    assert f"would revoke the grant of {CELL}" in cli("apply", file, "--dry-run")[1]
    assert 'model: "model-1" -> "model-2"' in cli("apply", file)[1]
    assert (api.grant()["granted"], cli("apply", file)) == (False, (0, "No changes.\n"))


def test_a_frame_is_exported_scored_previewed_and_replayed(api, cli, tmp_path):
    api.to_grant()
    file = tmp_path / "frame.jsonl"
    cli("export-frame", "--cell", CELL, "-o", file)
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    file.write_text("".join(json.dumps(row | {"scores": {"ok": "good" in row["output"]}}) + "\n" for row in rows))
    assert "It would pass on 50 labels" in cli("preview", file, "--cell", CELL, "--model", "model-2")[1]
    api.apply(model="model-2")
    assert cli("import", file, "--cell", CELL, "--model", "model-2", "--mode", "replay")[0] == 0
    api.report(calls(start=1000, model="model-2"))
    assert api.approve()["labels_counted"] == 50


def test_reviewed_responses_are_exported_with_labels_and_critiques(api, cli):
    api.to_review()
    item = api.next_item()
    api.answer(item, "fail" if "good" in item["response"]["output"] else "pass")
    printed = cli("export-reviewed", "--cell", CELL)[1]
    row = json.loads(printed)
    assert (row["output"], row["overturned"], row["critique"][:8]) == (item["response"]["output"], True, "critique")
    assert b"".join(api.send("aud", f"/cells/{CELL}/reviewed").streaming_content).decode() == printed


def test_help_and_token_create_load_no_scipy_and_the_token_stands_alone(live):
    live.run("user", "add", "bot", "--role", "producer", "--service")
    live.env["PYTHONPROFILEIMPORTTIME"] = "1"
    for command in (["--help"], ["token", "create", "bot"]):
        done = live.run(*command)
        assert ("typer" in done.stderr, "scipy" in done.stderr, "statsmodels" in done.stderr) == (True, False, False)
    assert done.stdout.startswith("jc_")
    assert len(done.stdout.split()) == 1


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("JUDGECERT_TWO_PERSON", "ture", "must be true or false"),
        ("DATABASE_URL", "mysql://127.0.0.1/x", "must start with postgresql://"),
        ("JUDGECERT_SECRET_KEY_FILE", "missing", "No such file"),
        ("JUDGECERT_WEBHOOK_URLS", "http://127.0.0.1/hook", "JUDGECERT_WEBHOOK_SECRET is needed"),
    ],
)
def test_a_bad_setting_stops_start_up_and_says_why(live, name, value, message):
    live.env[name] = value
    done = live.run("status", check=False)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_production_settings_pass_the_deployment_check(live):
    env = live.env | {"JUDGECERT_URL": "https://judgecert.example.com", "DJANGO_SETTINGS_MODULE": "judgecert.settings"}
    check = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    done = subprocess.run(check, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "System check identified no issues (0 silenced).\n"), done.stderr


def test_the_demo_never_deletes_a_folder_that_is_not_its_own(live):
    (theirs := live.home / "demo" / "notes.txt").parent.mkdir(parents=True)
    theirs.touch()
    assert "is not the demo's" in live.run("demo", "--fresh", check=False).stderr
    assert theirs.exists()


def test_a_contract_prints_whole_under_an_ascii_locale(live):
    live.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (live.folder / "contract.json").write_text(json.dumps(contract(prompt="Prüfe es.")))
    live.run("apply", "contract.json")
    assert "Prüfe es." in live.run("contract").stdout
