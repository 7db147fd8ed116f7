import json
import re

import pytest

from judgecert.web.reading.parts import read_response


def reading(output, **sources):
    return read_response(dict.fromkeys(["input", "context", "grounding"]) | sources | {"output": output})


def marked(output, **sources):
    return re.findall("<mark>(.*?)</mark>", reading(output, **sources).output.html)


@pytest.mark.parametrize(
    ("output", "source", "expected"),
    [
        ("You get $1,200.50 in 14 days [1].", "total 1200.5, within 140 days", ["14"]),
        ("It is 1.200,50 or 30 or 07.", "1,200.50 for thirty days, 7", []),
        ("It costs 1,000 or 12.", "1 item at 12.5", ["1,000", "12"]),
        ("Row 40 of ٣.", "3,40,x", []),
        ("It left on March 5th, 2024, or 5 March.", "2024-03-05T10:00:00Z", []),
        ("It left on 03/05/2024, and is due on 2024-03-09.", "5 Mar 2024; 9 items", ["2024-03-09"]),
        ("Due 5 March 2025.", "March 5, 2024", ["5 March 2025"]),
        ("Sorry. Ask **Dana** at Acme's desk. Dana knows. I do.", "ACME refunds", ["Dana", "Dana"]),
        ("Maria Lopez agreed. The Zoë plan is off.", "lopez", ["Maria", "Zoë"]),
        ("## Next Steps\n\n- Wait\n- Write to Ann", "Annual plan", ["Ann"]),
        ("We sent it by FedEx.", "荷物はFedExで", []),
    ],
)
def test_numbers_dates_and_names_are_marked_unless_a_source_holds_them_in_some_spelling(output, source, expected):
    assert marked(output, grounding=source) == expected


def test_every_source_is_searched_even_inside_encoded_json():
    sources = {"input": json.dumps({"who": "Zoë"}), "context": [{"role": "user", "content": "17"}], "grounding": [4.5]}
    assert marked("For Zoë: 17, 4.50 and 306.", **sources) == ["306"]


def test_a_tools_arguments_are_marked_but_not_ids_and_counts_around_them():
    call = {"type": "tool_use", "id": "t99", "name": "refund", "input": {"amount": 80, "order": 17}}
    assert marked({"role": "assistant", "content": [call], "usage": {"tokens": 55}}, input="order 17") == ["80"]


def test_nothing_is_marked_without_a_source_and_a_search_that_stops_early_says_so():
    assert marked("It costs 12.") == []
    assert not reading("It costs 12.", input="a").unsourced.gave_up
    assert reading("word " * 30_000, input="a").unsourced.gave_up
