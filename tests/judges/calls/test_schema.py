import json

from hypothesis import example, given
from hypothesis import strategies as st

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
