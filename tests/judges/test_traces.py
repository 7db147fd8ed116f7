import pytest

from core.errors import Refusal
from judges.contracts.reading import read_contract
from judges.models import Surface
from judges.traces import trace_url
from tests.support.contracts import CELL, call

TEMPLATE = "https://traces.example/t/{trace_id}?q={%22a%22}"


def surfaces(template):
    return {"surfaces": [{"name": "reply", "trace_url": template}]}


def test_an_id_cannot_leave_its_place_in_the_address():
    surface = Surface(trace_url=TEMPLATE)
    assert trace_url(surface, {"trace_id": "a/b?c#é"}) == "https://traces.example/t/a%2Fb%3Fc%23%C3%A9?q={%22a%22}"
    assert trace_url(surface, {}) == trace_url(Surface(), {"trace_id": "a"}) == ""


@pytest.mark.parametrize(
    "template",
    [
        "javascript:alert({trace_id})",
        "//traces.example/{trace_id}",
        "https://{trace_id}.example/",
        "https://traces.example{trace_id}",
        "https://me:secret@traces.example/{trace_id}",
        "https://traces.example\\{trace_id}",
        "https://traces.example/{traceId}",
        "https://traces.example/{trace_id}\n",
    ],
)
def test_a_template_must_be_a_web_address_with_a_fixed_host(template):
    with pytest.raises(Refusal, match=r"surfaces\[0\].trace_url: must be an http"):
        read_contract(f"surfaces: [{{name: reply, trace_url: {template!r}}}]".replace("'", '"'))


def test_the_link_stands_beside_verdicts_and_never_at_the_desk(api):
    api.to_review([call(n, trace_id=f"trace-{n}", flagged=n % 4 == 1) for n in range(120)])
    [change] = api.apply(surfaces(TEMPLATE))["changes"]
    assert change["differences"] == [{"path": "trace_url", "before": None, "after": TEMPLATE}]
    assert (api.state(), api.apply(surfaces(TEMPLATE))["changes"]) == ("reviewing", [])

    assert "trace-" not in str(api.next_item())
    desk = api.browser("rev").get("/review").text
    assert ("reply" in desk, "trace-" in desk) == (True, False)
    api.label_rows(20)
    for page in ("examples?dimension=ok&kind=agreed", "mistakes"):
        shown = api.browser("lead").get(f"/cells/{CELL}/{page}").text
        assert 'href="https://traces.example/t/trace-' in shown
        assert "It may show other verdicts" in shown
