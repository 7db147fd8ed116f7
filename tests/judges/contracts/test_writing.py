import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from judges.contracts.reading import read_contract
from judges.contracts.writing import as_yaml
from tests.support.contracts import CELL, GRADE, OK, TONE, answering_in, contract

AWKWARD = [
    *" \n\r\t:#-'\"|>\\{[,&*!?%@=<~0.é語",
    "\x85",
    "\xa0",
    "\u2028",
    "\ufeff",
    "\x1b",
    "😀",
    "no",
    "null",
    "1e3",
    "---",
]
TEXT = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=6).map("".join)
VALUES = (
    TEXT | st.floats(-1e15, 1e15) | st.sampled_from([None, True, 1, 1.0, "", "2026-01-31", "<<", "=", "0o7", [], {}])
)


@settings(max_examples=60)
@given(TEXT, st.dictionaries(TEXT | st.just("<<"), VALUES | st.lists(VALUES, max_size=2), max_size=3))
@example("Two\n\n  lines.\n", {"b": ["null", "true"], "a": 1e-07})
def test_any_prompt_and_params_come_back_from_a_text_box_as_they_were(prompt, params):
    written = as_yaml({"judges": [{"name": "j", "model": "m", "params": params, "prompt": prompt}]})
    assert not set(written) & set("\r\t\x1b\x85\u2028\ufeff")
    [judge] = read_contract(written).judges
    assert json.dumps([judge.prompt, judge.params]) == json.dumps([prompt, params])


def test_the_printed_contract_applies_again_without_a_change(api, cli, tmp_path):
    api.apply(contract(judge="other", dimensions=[TONE, OK, GRADE], retired=True, fallbacks=["spare"]))
    made = contract(dimensions=[TONE, OK, GRADE], telemetry={"services": ["desk"], "evaluations": {"Right": "ok"}})
    made["judges"] = answering_in("reason", "a_score", temperature=0.0)["judges"]
    made["surfaces"][0]["trace_url"] = "https://traces.example/{trace_id}"
    api.apply(made)
    for options, cells in (([], 2), (["--json"], 2), ([CELL], 1)):
        printed = cli("contract", *options)[1]
        assert len(read_contract(printed).cells) == len(read_contract(printed).judges) == cells
        assert api.ok("ops", "/contracts?dry_run=true", printed)["changes"] == []
