import json

import pytest
from django.db import connection

from certification.imports.options import LabelOptions
from judgecert.uploads.plans import Calls, Labels, Plan
from judgecert.uploads.running import Run
from judgecert.uploads.storage import Paths
from judges.importers.tables import Table
from tests.support.contracts import CELL, MODEL


@pytest.fixture
def run(api, tmp_path):
    """Two labelled calls among six, whose responses are in a second file. Only an unlabelled one has a critique."""
    api.apply()
    extras = [{}, {"human": "pass"}, {}, {"why": "Rude."}, {"human": "fail"}, {}]
    files = {
        "scores.jsonl": [{"id": f"c{n}", "ok": True} | extra for n, extra in enumerate(extras)],
        "responses.jsonl": [{"id": f"c{n}", "output": f"Reply {n}."} for n in range(6)],
    }
    for name, rows in files.items():
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
    calls = Calls(cell=CELL, model=MODEL, mode="live", maps={"scores.ok": "ok", "critique": "why"})
    labels = Labels(cell=CELL, options=LabelOptions(reviewer=api.user("rev").name, maps={"labels.ok": "human"}))
    return Run(Plan(calls=[calls], labels=[labels]), Paths(*(tmp_path / name for name in files)), api.user("ops"))


def test_a_check_foresees_the_import_though_the_labelled_rows_lack_a_column(run):
    checked = [part.summary for part in run.rehearse().parts]
    assert checked == [part.summary for part in run.carry_out(agrees=lambda *_: True).parts]
    assert checked[1].startswith("2 new labels")


def test_a_check_reads_no_file_while_it_holds_the_surface(run, monkeypatch):
    outside, depths, read = len(connection.atomic_blocks), set(), Table._read

    def watched(table):
        depths.add(len(connection.atomic_blocks))
        return read(table)

    monkeypatch.setattr(Table, "_read", watched)
    run.rehearse()
    assert depths == {outside}
