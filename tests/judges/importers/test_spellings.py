from datetime import UTC, datetime

import pytest

from core.errors import Refusal
from judges.importers.spellings import Ambiguous, Dates, id_spellings, read_score
from judges.scales import BooleanScale, LabelScale, NumberScale

TEN = datetime(2026, 3, 24, 10, tzinfo=UTC)
WIDE = NumberScale(type="number", min=-10, max=10_000, pass_at_least=3)
FIVE = NumberScale(type="number", min=1, max=5, pass_at_least=3)


def read_date(text, column=(), order=None):
    moment = Dates(lambda: [text, *column], order).read(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-24T10:00:00Z",
        "2026-03-24 12:00:00+02:00",
        "2026-03-24 10:00:00 UTC",
        "2026/03/24 10:00",
        "24/03/2026 10:00",
        "3/24/26 10:00 AM",
        "24.03.2026 10:00",
        "March 24, 2026 10:00",
        "24-Mar-2026 10:00",
        "Tue, 24 Mar 2026 10:00:00 GMT",
        "Tue Mar 24 2026 12:00:00 GMT+0200 (Eastern European Standard Time)",
        "2026-03-24 05:00 UTC-5",
        "1774346400",
        1774346400000,
        "46105,4166667",
    ],
)
def test_dates_are_read_in_their_usual_spellings(text):
    assert read_date(text) == TEN


@pytest.mark.parametrize("text", ["soon", "10:00", "March 2026", "2026-02-30", "2026-03-24 10:00 CST", "9" * 40 + "x"])
def test_a_date_with_a_part_missing_or_in_doubt_is_refused(text):
    with pytest.raises(Refusal, match="is not a date"):
        read_date(text)


def test_day_and_month_are_settled_by_the_column_or_the_option_and_never_guessed():
    with pytest.raises(Ambiguous, match="--dates dmy or --dates mdy"):
        read_date("03/04/2026")
    assert read_date("03/04/2026", ["25/04/2026"]).month == 4
    assert read_date("03/04/2026", order="mdy").month == 3
    assert read_date("04/04/2026").day == 4


def test_a_date_against_the_stated_order_is_refused():
    with pytest.raises(Refusal, match="is not a date"):
        read_date("25/04/2026", order="mdy")


@pytest.mark.parametrize(
    ("text", "number"),
    [("2,5", 2.5), (" 2.5 ", 2.5), ("1 234,5", 1234.5), ("1,234.5", 1234.5), ("\u22122", -2), ("\uff12.\uff15", 2.5)],
)
def test_numbers_are_read_in_their_usual_spellings(text, number):
    assert read_score(text, WIDE) == number


def test_a_separator_is_settled_by_the_scale_or_the_option_and_never_guessed():
    with pytest.raises(Ambiguous, match="--decimal"):
        read_score("1,234", WIDE)
    assert (read_score("1,234", WIDE, "point"), read_score("1,234", WIDE, "comma")) == (1234, 1.234)
    assert read_score("1,234", FIVE) == 1.234


def test_booleans_are_read_in_their_usual_spellings():
    scale = BooleanScale(type="boolean", passing=True)
    spellings = ["TRUE", " y ", "WAHR", 1, "Faux", "0", "maybe"]
    assert [read_score(raw, scale) for raw in spellings] == [True, True, True, True, False, False, "maybe"]


def test_a_numeral_label_survives_a_data_frame():
    scale = LabelScale(type="label", labels=["1", "2"], passing=["2"])
    assert [scale.read(read_score(raw, scale)) for raw in ("2.0", 1.0, "1.5")] == ["2", "1", None]


@pytest.mark.parametrize(
    ("text", "spellings"),
    [("1.0", ["1.0", "1"]), ("12", ["12", "12.0"]), ("1.5", ["1.5"]), ("007", ["007"]), ("12e45", ["12e45"])],
)
def test_a_whole_number_is_the_same_id_with_or_without_its_decimal_point(text, spellings):
    assert id_spellings(text) == spellings


@pytest.mark.parametrize("text", ["1.23457E+17", "1,23E+17", "1.2345678901234568e+17", "1E+12"])
def test_a_rounded_id_is_named(text):
    with pytest.raises(Refusal, match="rounded by a spreadsheet"):
        id_spellings(text)


def test_a_refusals_cause_can_be_shown_without_its_command_line_hint():
    with pytest.raises(Ambiguous, match="--dates dmy") as raised:
        Dates(list, None).read("03/04/2026")
    assert raised.value.cause == "'03/04/2026' could be day or month first."
