"""Whatever the reader is given, it returns rows or a clear error. The profile in tests/conftest.py fixes the seed."""

import copy
import gzip
import json

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from core.errors import Refusal
from judges.contracts.reading import read_contract
from judges.importers.drafting import writing
from judges.importers.drafting.choices import Choices
from judges.importers.drafting.reading import read
from judges.importers.drafting.survey import survey
from judges.importers.spellings import Dates
from judges.importers.tables import Table
from tests.judges.importers.support import SAMPLES, bring_in, delimited, workbook
from tests.support.contracts import GRADE, OK, TONE

tried = settings(max_examples=100, suppress_health_check=list(HealthCheck))

FILES = [path.read_bytes() for path in sorted(SAMPLES.glob("*.*")) if path.suffix != ".md"]
FILES += [workbook(calls=[["id", "output", "ok"], ["a", "hello", True]]), gzip.compress(b"id,ok\na,yes\n", mtime=0)]
DOCUMENTS = [json.loads(path.read_text()) for path in sorted(SAMPLES.glob("*.json"))]
DOCUMENTS += [[json.loads(line) for line in p.read_text().splitlines()] for p in sorted(SAMPLES.glob("*.jsonl"))]
PIECES = [*'",;\t\r\n{}[]:\\ \x00é1', "id", "sep=", "output", "NaN", "\ufeff", "PK\x03\x04"]
WORDS = [
    "yes",
    "no",
    "pass",
    "fail",
    "none",
    "1",
    "2,5",
    "1e999",
    "1,234",
    "03/04/2026",
    '{"ok": 1}',
    '["',
    "live",
    "\ud800",
    "\x00",
]
NAMES = [
    "id",
    "input",
    "ok",
    "grade",
    "tone",
    "at",
    "scores",
    "tags",
    "checks.a",
    "error",
    "quotes",
    "url",
    "mode",
    "probe",
    "gpt-4",
    "human",
]

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(WORDS)
keys = st.sampled_from(NAMES) | st.text(max_size=4)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2), max_leaves=4
)
records = st.lists(
    st.dictionaries(keys, values, max_size=4).map(lambda row: {"output": "a", "ok": "yes"} | row),
    min_size=1,
    max_size=4,
)


@st.composite
def damaged_files(draw):
    content = draw(st.sampled_from(FILES))
    start = draw(st.integers(0, len(content)))
    return content[:start] + draw(st.binary(max_size=4)) + content[start + draw(st.sampled_from([0, 1, 4, 10**6])) :]


@st.composite
def misshapen_results(draw):
    """A tool's real output, with one value somewhere inside it replaced."""
    document = holder = copy.deepcopy(draw(st.sampled_from(DOCUMENTS)))
    while True:
        key = draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (holder[key] and isinstance(holder[key], dict | list) and draw(st.integers(0, 7))):
            holder[key] = draw(values)
            return json.dumps(document)
        holder = holder[key]


def outcome(step):
    """What `step` returns, or None after a refusal that says something. Any other error fails the test."""
    try:
        return step()
    except Refusal as refusal:
        detail = refusal.detail
    assert len(detail.split()) > 2
    return None


@tried
@given(st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_bytes_give_rows_or_a_clear_error(saved, content):
    for row in outcome(lambda: list(Table(saved(content)))) or ():
        assert row.line >= 1
        assert not (row.fault and row.values)


@tried
@given(damaged_files() | misshapen_results())
def test_a_damaged_file_gives_rows_or_a_clear_error(saved, content):
    table = Table(saved(content))
    assert all(isinstance(column, str) for column in outcome(lambda: table.columns) or ())


@tried
@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r\x00")), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_text_survives_any_way_of_saving_it(saved, texts, delimiter, encoding, line_end):
    grid = [["id", "output", "ok"], *([f"c{number}", text, "yes"] for number, text in enumerate(texts))]
    content = delimited(grid, delimiter=delimiter).replace("\n", line_end).encode(encoding)
    assert [row.values["output"] for row in Table(saved(content))] == texts


@tried
@given(st.text("0123456789-/.:,+ TZMarpmUC", max_size=24))
def test_any_text_is_a_date_or_a_clear_error(text):
    moment = outcome(lambda: Dates(lambda: [text], None).read(text))
    assert moment is None or moment.year >= 1


@tried
@given(records.map(json.dumps) | misshapen_results())
@example('{"output": "a", "gpt-4 \\ud823\\udd09": false}')  # Beyond the basic plane, and not printable.
def test_a_draft_is_always_a_valid_contract(saved, content):
    if (reading := outcome(lambda: read(survey(Table(saved(content))), Choices()))) and reading.judges:
        assert read_contract(writing.contract(reading)).cells


@pytest.fixture
def cell(api):
    api.apply(dimensions=[OK, GRADE, TONE])


@settings(tried, max_examples=50)
@given(records)
def test_every_row_of_an_import_is_accounted_for(cell, saved, rows):
    if result := outcome(lambda: bring_in(saved(json.dumps(rows)), dry_run=True)):
        assert result.new + result.duplicates + result.refused.total == len(rows)
