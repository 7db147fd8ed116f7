import csv
import io
from pathlib import Path

import openpyxl

from judges.cells import find_cell
from judges.importers.importing import import_calls
from judges.importers.mapping import Options
from judges.importers.tables import Table
from judges.models import Call
from tests.support.contracts import CELL, MODEL

SAMPLES = Path(__file__).parent / "samples"


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def bring_in(path, *, dry_run=False, **options):
    options = Options(**{"model": MODEL, "mode": "live"} | options)
    return import_calls(Table(path), find_cell(CELL), options, dry_run=dry_run)


def stored():
    return list(Call.objects.select_related("response").order_by("id"))
