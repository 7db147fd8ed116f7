import csv
import io
import json
from pathlib import Path

import openpyxl
from arro3.core import Array, DataType
from arro3.core import Table as ArrowTable
from arro3.io import write_parquet

from judges.cells import find_cell
from judges.importers.importing import import_calls
from judges.importers.mapping import Options
from judges.importers.tables import Table
from judges.models import Call
from tests.support.contracts import CELL, MODEL

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    text = (SAMPLES / name).read_text()
    return [json.loads(line) for line in text.splitlines()] if name.endswith(".jsonl") else json.loads(text)


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def parquet(columns):
    """Columns are lists of text or of bytes, or NumPy arrays."""
    data, kinds = io.BytesIO(), {str: DataType.string(), bytes: DataType.binary()}
    arrays = {
        name: Array(cells, kinds[type(cells[0])]) if isinstance(cells, list) else Array.from_numpy(cells)
        for name, cells in columns.items()
    }
    write_parquet(ArrowTable.from_pydict(arrays), data)
    return data.getvalue()


def workbook(stray=None, **sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if stray:
            sheet[stray] = "x"
    book.save(data)
    return data.getvalue()


def bring_in(path, *, dry_run=False, **options):
    options = Options(**{"model": MODEL, "mode": "live"} | options)
    return import_calls(Table(path), find_cell(CELL), options, dry_run=dry_run)


def stored():
    return list(Call.objects.select_related("response").order_by("id"))
