import csv
import gzip
import json
import zipfile
from datetime import date

import numpy
import pandas
import pytest

from core.errors import Refusal
from judges.importers import bounded, documents
from judges.importers.tables import Table
from tests.judges.importers.support import SAMPLES, delimited, parquet, workbook

GRID = [["id", "output", "ok"], ["a", 'Café, "fine";\nreally', "yes"], ["b", "No\tway", "no"]]
ROWS = [dict(zip(GRID[0], row, strict=True)) for row in GRID[1:]]
CLEAN = delimited(GRID)
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FRAME = pandas.DataFrame(ROWS)
PARQUET = parquet(FRAME.to_dict("list"))
FORMS = {
    "clean": CLEAN,
    "semicolons": delimited(GRID, delimiter=";"),
    "tabs": delimited(GRID, delimiter="\t"),
    "sep line": "sep=^\n" + delimited(GRID, delimiter="^"),
    "all quoted": delimited(GRID, quoting=csv.QUOTE_ALL),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "titles and gaps": delimited([["Judge results, March"], [], GRID[0], ["", "", ""], GRID[1], [], GRID[2]]),
    "index column": delimited([[name, *row] for name, row in zip(["", "0", "1"], GRID, strict=True)]),
    "a column twice over": delimited([[row[0], *row] for row in GRID]),
    "two files end to end": delimited([GRID[0], GRID[1], GRID[0], GRID[2]]),
    "fenced csv": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "json": json.dumps(ROWS, indent=2),
    "wrapped json": json.dumps({"calls": ROWS}, indent=2),
    "json lines": "\n" + LINES,
    "gzipped utf-16 json lines": gzip.compress(LINES.encode("utf-16")),
    **{f"pandas' {layout}": FRAME.to_json(orient=layout) for layout in ("columns", "index", "split", "records")},
    **{f"{layout} by id": FRAME.set_index("id").to_json(orient=layout) for layout in ("columns", "index", "split")},
    "pandas' table": FRAME.to_json(orient="table", index=False),
    "columns beside a note": json.dumps({"note": "March"} | json.loads(FRAME.to_json())),
    "a list for each column": json.dumps(FRAME.to_dict("list")),
    "arrays under a header": json.dumps(GRID),
    "rows beside a summary": json.dumps({"summary": "Two cases.", "models": [{"name": "a"}], "cases": ROWS}),
    "parquet": PARQUET,
    "gzipped parquet": gzip.compress(PARQUET),
    "xlsx": workbook(calls=GRID),
    "gzipped xlsx": gzip.compress(workbook(calls=GRID)),
    "xlsx behind a cover": workbook(cover=[["Made in March"]], calls=[["Results"], [], *GRID]),
}
FAULTS = {
    "empty": (b"", "has no rows"),
    "header only": ("id,output\n", "has no rows"),
    "unclosed quote": ('id,output\na,fine\nb,"never\nc,ends\n', "line 3 has a stray or unclosed quote"),
    "two columns of one name": ("id,ok,ok\na,yes,no\n", "Two columns are named 'ok'"),
    "another script": ("id,output\na,Спасибо\n".encode("cp1251"), "--encoding"),
    "mixed encodings": ("id,output\na,é\n".encode() + "b,é\n".encode("cp1252"), "Line 3 is not UTF-8"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "Cannot read calls.csv"),
    "cut json": (json.dumps(ROWS, indent=1)[:-20], "Not valid JSON in the item on line 7"),
    "cut workbook": (workbook(calls=GRID)[:-40], "damaged or cut short"),
    "two tables": (workbook(march=GRID, april=GRID), "'march', 'april'. Choose one with --sheet"),
    "fenced json": (f"```json\n{LINES}```\n", "a comment or a code fence"),
    "thousands of keys": (json.dumps({f"word {n}": n for n in range(3000)}), "one JSON object with over 1,000 keys"),
    "thousands of inner keys": (json.dumps({"v": 1, "in": {n: {"a": n} for n in range(3000)}}), "over 1,000 keys"),
    "thousands of columns": (json.dumps({f"word {n}": [n, n] for n in range(3000)}), "over 1,000 keys"),
    "a stray cell": (workbook(calls=GRID, stray="BZ1048576"), "reaches as far as BZ1048576"),
    "cut parquet": (PARQUET[:-9], "Parquet that is cut short"),
    "damaged parquet": (PARQUET[:5] + bytes(60) + PARQUET[65:], "Parquet that cannot be read"),
    "parquet with a damaged footer": (PARQUET[:-60] + bytes(52) + PARQUET[-8:], "Parquet that cannot be read"),
}


def test_a_stray_key_does_not_fold_pandas_columns_into_one_row(saved):
    columns = {name: cells | {"remarks": "checked"} for name, cells in json.loads(FRAME.to_json()).items()}
    table = Table(saved(json.dumps(columns | {"remarks": "checked"})))
    assert [row.values["id"] for row in table] == [*FRAME["id"], "checked"]


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, form):
    assert [row.values for row in Table(saved(FORMS[form]))] == ROWS


@pytest.mark.parametrize("rows", [3, 200])
def test_commas_on_every_line_of_a_quoted_cell_are_not_taken_for_the_delimiter(saved, rows):
    grid = [["id", "output", "score"], *([f"r{row}", "Yes, it is.\nIt was late", "0,5"] for row in range(rows))]
    assert [list(row.values.values()) for row in Table(saved(delimited(grid, delimiter=";")))] == grid[1:]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_file_that_cannot_be_read_names_the_cause(saved, fault):
    content, cause = FAULTS[fault]
    with pytest.raises(Refusal, match=cause):
        list(Table(saved(content)).columns)


def test_the_encoding_and_the_sheet_can_be_named(saved):
    russian = Table(saved("id,output\na,Спасибо\n".encode("cp1251")), encoding="cp1251")
    assert russian.sample[0].values["output"] == "Спасибо"
    april = Table(saved(workbook(march=GRID, april=GRID[::2])), sheet="April")
    assert [row.values for row in april] == ROWS[1:]
    assert april.remarks == ["Read the sheet 'april'."]


@pytest.mark.parametrize("encoding", ["klingon", "rot13", "hex"])
def test_an_unknown_encoding_is_refused(saved, encoding):
    with pytest.raises(Refusal, match="There is no encoding"):
        list(Table(saved(CLEAN), encoding=encoding))


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN, [2, 4]),
        ("sep=,\nTitle\n\n" + CLEAN, [5, 7]),
        (json.dumps(ROWS, indent=1), [2, 7]),
        (workbook(calls=[[], [], *GRID]), [4, 5]),
    ],
    ids=["csv", "csv under a title", "json", "xlsx"],
)
def test_rows_carry_the_line_that_an_editor_shows(saved, content, lines):
    assert [row.line for row in Table(saved(content))] == lines


def test_a_bad_row_spoils_only_itself(saved):
    for content in ("id,ok\na,yes\nb,one,too many\nc,no\n", '\n{"id": "a"}\n{"id": \n{"id": "c"}\n'):
        assert [(row.line, bool(row.fault)) for row in Table(saved(content))] == [(2, False), (3, True), (4, False)]


def test_a_very_long_cell_is_whole(saved):
    long = "word, word\n" * 500_000
    assert Table(saved(delimited([["id", "output"], ["a", long]]))).sample[0].values["output"] == long


def test_an_array_is_read_across_chunks(saved, monkeypatch):
    monkeypatch.setattr(documents, "CHUNK", 7)
    assert [row.values for row in Table(saved(json.dumps(ROWS * 3)))] == ROWS * 3


def test_a_spreadsheets_typed_cells_read_as_they_were_typed(saved):
    table = Table(saved(workbook(calls=[["id", "at", "ok", "grade"], [7, date(2026, 3, 4), True, 2.5]])))
    assert table.sample[0].values == {"id": "7", "at": "2026-03-04", "ok": "True", "grade": "2.5"}


def test_a_key_that_first_appears_late_is_a_column(saved):
    assert "error" in Table(saved(LINES * 600 + '{"id": "z", "error": "timeout"}\n')).columns


def test_a_damaged_inspect_log_names_the_member(saved):
    log = bytearray((SAMPLES / "inspect.eval").read_bytes())
    at = log.index(b"samples/2_epoch_1.json") + 200
    log[at : at + 20] = bytes(20)
    with pytest.raises(Refusal, match=r"samples/2_epoch_1\.json is damaged"):
        list(Table(saved(bytes(log))))


def test_a_value_that_a_column_lacks_is_empty(saved):
    columns = {"id": {"0": "a", "1": "b"}, "ok": {"1": True}}
    assert [row.values for row in Table(saved(json.dumps(columns)))] == [
        {"id": "a", "ok": None},
        {"id": "b", "ok": True},
    ]


def test_pandas_values_layout_has_numbered_columns(saved):
    rows = list(Table(saved(FRAME.to_json(orient="values")[:-1] + ",[1]]")))
    assert rows[1].values == {"0": "b", "1": "No\tway", "2": "no"}
    assert rows[2].fault == "It has 1 values, and the first row has 3."


@pytest.mark.parametrize("layout", ["columns", "index"])
def test_a_numbered_index_is_never_taken_for_ids_or_for_columns(saved, layout):
    frame = pandas.DataFrame({"Frage": ["a", "b"], "Note": [1, 2], "Text": ["c", "d"]}, index=[7, 9])
    assert next(iter(Table(saved(frame.to_json(orient=layout))))).values == {
        "index": "7",
        "Frage": "a",
        "Note": 1,
        "Text": "c",
    }


@pytest.mark.parametrize(
    "call",
    [
        {"input": {"q": "Why?"}, "response": {"text": "So."}, "scores": {"ok": True}},
        {"answer": "So.", "sources": [{"id": 1}, {"id": 2}]},
    ],
)
def test_a_file_of_one_call_is_one_row(saved, call):
    assert [row.values for row in Table(saved(json.dumps(call)))] == [call]


def test_parquets_values_are_as_json_would_hold_them(saved):
    columns = {"grade": numpy.array([0.7], "float32"), "at": numpy.array(["2026-03-04T10:00"], "datetime64[us]")}
    (row,) = Table(saved(parquet(columns | {"output": [b"Caf\xc3\xa9"]})))
    assert row.values == {"grade": 0.7, "at": "2026-03-04T10:00:00", "output": "Café"}


@pytest.mark.parametrize("start", [b"", b"id,output\na,", b'{"output": "', b'{"id": 1}\n{"id": 2}\n', b"PK\x03\x04"])
def test_a_small_gzip_of_one_huge_line_is_refused(saved, monkeypatch, start):
    monkeypatch.setattr(bounded, "LEAST_ROOM", 2**16)
    with pytest.raises(Refusal, match="unpacks to a line or document of over"):
        list(Table(saved(gzip.compress(start + b"a" * 2**17))))


def test_a_small_workbook_that_unpacks_hugely_is_refused(saved, monkeypatch):
    monkeypatch.setattr(bounded, "LEAST_ROOM", 2**10)
    path = saved(workbook(calls=GRID))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**22)
    with pytest.raises(Refusal, match="unpacks to far more than its size"):
        list(Table(path))


def test_an_uncompressed_line_may_be_of_any_length(saved, monkeypatch):
    monkeypatch.setattr(bounded, "LEAST_ROOM", 2**10)
    assert len(Table(saved(json.dumps({"output": "a" * 2**12}))).sample) == 1
