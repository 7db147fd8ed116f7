import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from core.errors import Refusal
from judges.calls.schema import prepare
from tests.support.contracts import call

TEXT = st.text(min_size=1)


@given(st.fixed_dictionaries({"output": TEXT, "input": TEXT, "grounding": TEXT | st.floats(-1e300, 1e300)}))
@example({"output": "".join(map(chr, range(0x2100))), "input": "\U0001f600", "grounding": "/"})
def test_a_response_is_hashed_as_the_same_text_whichever_encoder_writes_it(parts):
    assert prepare(call(1) | parts).body == json.dumps(parts, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def test_stored_digests_never_change():
    reported = {"id": 7, "cell": "j/r/f/s", "model": "m", "mode": "live", "input": "Café?", "output": "No.\n"}
    arrival = prepare(reported | {"scores": {"ok": False}, "critique": "Curt.", "tags": {"b": 1, "a": 2.5}})
    assert (arrival.response_digest, arrival.content_digest) == (
        "de3fdc4b3e00ba15f86d6a7fd87f98e2abc7e4a3de53237eba15284250a1d88c",
        "379e98ad73f0a2e5cb84a74f43ecf315ca6de2a35624ef62abca3462f88c80e0",
    )


def test_a_trace_and_the_known_parts_of_usage_are_kept_outside_the_digest():
    usage = {"producer": {"input_tokens": 0, "cost": 0.002, "seconds": None}, "judge": {}}
    arrival = prepare(call(1) | {"trace_id": "tr-1", "usage": usage})
    assert arrival.metadata == prepare(call(1)).metadata | {
        "trace_id": "tr-1",
        "usage": {"producer": {"input_tokens": 0, "cost": 0.002}},
    }
    assert arrival.content_digest == prepare(call(1)).content_digest


@pytest.mark.parametrize(
    "spend", [{"cost": -1}, {"seconds": float("nan")}, {"cost": 1e308}, {"input_tokens": 1.5}, {"tokens": 3}]
)
def test_usage_that_could_spoil_a_sum_is_refused_by_its_path(spend):
    with pytest.raises(Refusal, match=f"usage.judge.{next(iter(spend))}: "):
        prepare(call(1) | {"usage": {"judge": spend}})
