import runpy

import pytest

from judgecert_client import FakeServer

PRINTED = """\
passed, drafts: 1: We will refund it.
passed, drafts: 2: It is too late for a refund.
honest_absence, drafts: 1: I have no record of the delivery.
"""


@pytest.mark.parametrize("name", ["with_openai", "with_pydantic_ai"])
def test_an_sdks_example_retries_a_wrong_reply_and_reports_its_tokens(name, monkeypatch, capsys):
    class Kept(FakeServer):
        def __init__(self, *cells):
            super().__init__(*cells)
            servers.append(self)

    servers = []
    monkeypatch.setattr("judgecert_client.FakeServer", Kept)
    runpy.run_module(f"examples.{name}", run_name="__main__")
    assert capsys.readouterr().out == PRINTED
    spent = [
        (side["input_tokens"], side["output_tokens"]) for call in servers[0].calls for side in call["usage"].values()
    ]
    assert spent == [(90, 10)] * 8
