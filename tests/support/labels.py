"""Importing calls and labels as an operator would, from a file."""

import json
import tempfile
from pathlib import Path

from certification.imports.labels import import_labels
from certification.imports.options import LabelOptions
from judges.cells import find_cell
from judges.importers.importing import import_calls
from judges.importers.mapping import Options
from judges.importers.tables import Table
from tests.support.contracts import CELL, truth


def verdict(call):
    return "pass" if call["scores"]["ok"] else "fail"


def labels_csv(calls, label=truth):
    return "id,ok\n" + "".join(f"{call['id']},{label(call)}\n" for call in calls)


def import_file(api, content, *, cell=CELL, reviewer="rev2", dry_run=False, progress=lambda: None, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "labels.csv")
        path.write_text(content)
        said = LabelOptions(reviewer=reviewer and api.user(reviewer).name, **options)
        return import_labels(Table(path), find_cell(cell), said, actor="ops", dry_run=dry_run, progress=progress)


def import_rows(calls, *, cell=CELL, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "calls.jsonl")
        path.write_text("".join(f"{json.dumps(call)}\n" for call in calls))
        return import_calls(Table(path), find_cell(cell), Options(), actor="ops", **options)
