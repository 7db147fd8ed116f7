import io
import json
import shlex
from pathlib import Path

import pytest

from core.models import User
from judges.models import Call
from tests.judges.importers.support import SAMPLES
from tests.support.contracts import CELL, MODEL, call

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
IMPORT = ("import", "calls.csv", "--cell", CELL, "--model", MODEL, "--mode", "live")
EXPORT = "Question;Answer;Clarity;Human\nWhy?;Because.;4,5;pass\nHow?;Somehow.;1;fail\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def follow(cli):
    """Run `init`, then every command that it printed, with the contract unedited. Returns the last one's output."""

    def run(*arguments):
        code, printed = cli("init", *arguments)
        assert code == 0, printed
        run.commands = [shlex.split(line)[1:] for line in printed.splitlines() if line.startswith("  judgecert ")]
        for command in run.commands:
            code, printed = cli(*command)
            assert code == 0, printed
        return printed

    return run


def test_an_export_without_ids_goes_from_init_to_provisional_rates(follow):
    Path("My export.csv").write_text(EXPORT)
    status = follow("My export.csv")
    assert "judge/quality/main/my-export: soaking" in status
    assert "clarity: 2 scored, 0 unscored, 1 flagged" in status
    assert "catch 1/1" in status
    assert [name for name, *_ in follow.commands] == ["apply", "import", "import-labels"]


@pytest.mark.parametrize("id", ["id", "row"])
def test_a_row_for_each_rater_is_one_call_settled_by_majority(follow, id):
    said = {"Why?,Because.,yes": "pass pass fail", "How?,Somehow.,no": "fail fail fail"}
    rows = [
        f"{number},{call},{rater},{label},2026-03-0{day}"
        for number, (call, labels) in enumerate(said.items())
        for day, rater, label in zip((1, 2, 3), ("ann", "bo", "cy"), labels.split(), strict=True)
    ]
    Path("rated.csv").write_text("\n".join(["Rated in March", f"{id},question,answer,correct,rater,human,date", *rows]))
    status = follow("rated.csv", "--header", 2)
    assert Call.objects.count() == 2
    assert "1 label is outvoted" in status


def test_an_empty_response_is_a_call_and_a_row_of_totals_is_not(api, cli):
    api.apply()
    Path("calls.csv").write_text("input,output,ok\nWhy?,Because.,1\nHow?,,0\n,,1\n")
    code, printed = cli(*IMPORT)
    assert (code, printed.splitlines()[0]) == (1, "2 new, 0 duplicates, 0 unscored, 1 refused")
    assert "line 4" in printed


def test_a_doubt_is_printed_with_its_options_in_place_of_the_commands(cli, follow):
    Path("calls.csv").write_text("question,answer,rating\nWhy?,Because.,[[7]]\nHow?,Somehow.,[[2]]\n")
    code, printed = cli("init", "calls.csv")
    assert (code, Path("contract.yaml").exists(), "judgecert import" in printed) == (0, True, False)
    assert "Worst on rating:\n  2  line 3: How? → Somehow." in printed
    assert "--good rating=low" in printed
    assert "2 scored, 0 unscored, 1 flagged" in follow("calls.csv", "--force", "--good", "rating=low")


def test_on_a_terminal_a_doubt_is_asked(cli, monkeypatch):
    Path("calls.csv").write_text("question,answer,rating\nWhy?,Because.,7\nHow?,Somehow.,2\n")
    monkeypatch.setattr("judgecert.cli.files.has_terminal", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("9\n2\n"))
    printed = cli("init", "calls.csv")[1]
    assert "Give a number from 0 to 2" in printed
    assert "judgecert import" in printed
    assert "pass_at_most" in Path("contract.yaml").read_text()


def test_a_file_without_scores_is_refused_with_what_was_made_of_each_column(cli):
    Path("calls.csv").write_text("question,answer,faithfulness,human\nWhy?,Because.,,pass\nHow?,Somehow.,,fail\n")
    code, printed = cli("init", "calls.csv")
    assert (code, Path("contract.yaml").exists()) == (1, False)
    assert "left out (empty): 'faithfulness'" in printed
    assert "'human' seems to hold people's labels" in printed


@pytest.mark.parametrize("file", ["promptfoo.json", "inspect.eval", "deepeval.json", "mlflow.csv", "phoenix-frame.csv"])
def test_a_tools_results_go_from_init_to_a_status(follow, file):
    join = ["--join", SAMPLES / "phoenix-spans.csv"] * file.startswith("phoenix")
    assert "2 scored, 1 unscored, 1 flagged" in follow(SAMPLES / file, *join)


def test_langfuses_scores_go_from_init_to_a_status_with_a_link(cli, follow):
    assert "No column holds the response" in cli("init", SAMPLES / "langfuse.jsonl", "-o", "first.yaml")[1]
    assert "supported: 2 scored, 0 unscored, 1 flagged" in follow(
        SAMPLES / "langfuse.jsonl", "--url", "https://desk.example/{id}"
    )
    assert [name for name, *_ in follow.commands].count("import") == 3  # Its graders ran on different traces.


@pytest.mark.parametrize(
    ("table", "judge", "flagged", "caught", "saturated"),
    [("nq301", "text-davinci-003", 730, (581, 674), False), ("summhay", "claude3-haiku", 25, (21, 466), True)],
)
def test_published_judges_go_from_init_to_their_known_rates(cli, follow, table, judge, flagged, caught, saturated):
    if not (DATA / table).is_dir():
        pytest.skip(f"../shared/data/{table} is absent")
    follow(DATA / table / "calls.csv")
    status = json.loads(cli("status", f"{judge}/quality/main/calls", "--json")[1])
    verdict, catch = status["dimensions"]["verdict"], status["provisional"]["verdict"]["catch"]
    assert (verdict["flagged"], (catch["k"], catch["n"]), bool(verdict["saturated"])) == (flagged, caught, saturated)


def test_init_overwrites_only_when_forced_and_never_its_input(cli):
    Path("calls.csv").write_text(EXPORT)
    Path("contract.yaml").write_text("mine")
    assert cli("init", "calls.csv")[1].startswith("error: contract.yaml exists")
    assert cli("init", "calls.csv", "-o", "calls.csv", "--force")[1].startswith("error: calls.csv is the file")
    assert (Path("contract.yaml").read_text(), Path("calls.csv").read_text()) == ("mine", EXPORT)
    assert cli("init", "calls.csv", "--force")[0] == 0
    assert "judges:" in Path("contract.yaml").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_contract_saved_on_windows_is_the_same_contract(cli, encoding):
    Path("calls.csv").write_text("output,ok\na,yes\nb,no\n")
    cli("init", "calls.csv")
    text = Path("contract.yaml").read_text().replace('"Not recorded."', "|\n      Café?\n      Say so.\n    params: {}")
    Path("contract.yaml").write_text(text, encoding="utf-8")
    assert cli("apply", "contract.yaml")[0] == 0
    Path("contract.yaml").write_text(text, encoding=encoding, newline="\r\n")
    assert "No changes." in cli("apply", "contract.yaml")[1]


def test_a_no_break_space_in_a_contract_is_named(cli):
    Path("contract.yaml").write_text("judges:\n  - name:\xa0critic\n    model: m\n", encoding="utf-8")
    assert "Line 2 has a no-break space" in cli("apply", "contract.yaml")[1]


def test_yes_and_no_are_labels_in_a_contract(cli):
    Path("calls.csv").write_text("output,ok\na,Yes\nb,no\n")
    cli("init", "calls.csv")
    text = Path("contract.yaml").read_text().replace("type: boolean", "type: label")
    Path("contract.yaml").write_text(text.replace("passing: true", "labels: [yes, no]\n              passing: [yes]"))
    cli("apply", "contract.yaml")
    cli("import", "calls.csv", "--cell", "judge/quality/main/calls", "--model", "unknown-model", "--mode", "live")
    assert [call.scores["ok"] for call in Call.objects.order_by("id")] == ["yes", "no"]


def test_import_exits_1_when_a_row_is_refused_and_keeps_the_others(api, cli):
    api.apply()
    Path("calls.csv").write_text("id,output,ok\na,hello,yes\na,goodbye,no\n")
    assert cli(*IMPORT, "--dry-run")[1].startswith("Dry run: 1 new, 0 duplicates, 0 unscored, 1 refused\nline 3: ")
    assert not Call.objects.exists()
    assert (cli(*IMPORT)[0], Call.objects.count()) == (1, 1)


def test_import_says_when_it_revokes_a_grant(api, cli):
    api.to_grant()
    Path("calls.csv").write_text("id,output,ok,model\na,hello,yes,another\n")
    cli(*IMPORT[:4], "--mode", "live", "--dry-run")
    assert api.grant()["granted"]
    assert f"The grant of {CELL} is revoked." in cli(*IMPORT[:4], "--mode", "live")[1]


def test_import_labels_says_how_to_add_an_unknown_reviewer(api, cli):
    api.apply()
    Path("labels.csv").write_text("id,ok\na,pass\n")
    code, printed = cli("import-labels", "labels.csv", "--cell", CELL, "--reviewer", "new")
    assert (code, "judgecert user add new --role reviewer" in printed) == (1, True)


def test_a_reviewer_is_added_once_and_never_by_a_dry_run(api, cli):
    api.apply()
    api.report([call(1)])
    Path("labels.csv").write_text("id,ok\ncall-1,pass\n")
    command = ("import-labels", "labels.csv", "--cell", CELL, "--reviewer", "new", "--add-reviewer")
    assert cli(*command, "--dry-run")[1].startswith("Dry run: 1 new label")
    assert cli(*command, "--as", api.user("rev").name)[1].startswith("error: This needs the role operator")
    assert not User.objects.filter(name="new").exists()
    assert [cli(*command)[1][:11] for _ in range(2)] == ["1 new label", "0 new label"]
    assert User.objects.get(name="new").roles == ["reviewer"]
