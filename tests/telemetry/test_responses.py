import json

import pytest

from telemetry.responses import producer_fields, response_fields
from tests.telemetry.support import messages

TURNS = [{"role": role, "parts": [{"type": "text", "content": role}]} for role in ("user", "assistant", "user")]
TOOL_CALL = [{"role": "assistant", "parts": [{"type": "tool_call", "name": "refund", "arguments": {"sum": 5}}]}]
RULES = [{"type": "text", "content": "Be kind."}]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        (
            {"gen_ai.system_instructions": RULES, "gen_ai.input.messages": TURNS, "gen_ai.output.messages": TOOL_CALL},
            {"context": [{"role": "system", "parts": RULES}, *TURNS[:2]], "input": "user", "output": TOOL_CALL},
        ),
        ({"gen_ai.output.messages": messages("assistant", "")}, {"output": ""}),
        ({"gen_ai.output.messages": '[{"role": "assis'}, {"output": '[{"role": "assis'}),
        ({"gen_ai.output.messages": '["\\ud83d"]'}, {"output": '["\\ud83d"]'}),
        ({"gen_ai.output.messages": "[1e999]"}, {"output": "[1e999]"}),
        ({"gen_ai.input.messages": TURNS, "gen_ai.output.messages": "[]"}, {}),
        ({"input.value": "Q", "output.value": "A", "metadata": "a verdict"}, {"input": "Q", "output": "A"}),
        ({"output.value": '{"id": "r1"}', "llm.output_messages.0.message.content": "A"}, {"output": "A"}),
        ({"output.value": "__REDACTED__", "llm.output_messages.0.message.content": "__REDACTED__"}, {}),
        (
            {
                "llm.input_messages.10.message.role": "user",
                "llm.input_messages.10.message.content": "Q",
                "llm.input_messages.9.message.content": "Before",
                "llm.output_messages.0.message.content": "A",
            },
            {"context": [{"content": "Before"}], "input": "Q", "output": "A"},
        ),
        ({"gen_ai.completion.0.content": "A", "gen_ai.completion.0.finish_reason": "stop"}, {"output": "A"}),
        ({"pydantic_ai.all_messages": json.dumps(TURNS[:2]), "final_result": "A"}, {"input": "user", "output": "A"}),
        (
            {"logfire.json_schema": '{"properties": {"ask": {}, "return": {}}}', "ask": '["Q"]', "return": "A", "x": 1},
            {"input": {"ask": ["Q"]}, "output": "A"},
        ),
    ],
)
def test_each_conventions_response_is_read(attributes, expected):
    assert response_fields(attributes) == expected


def test_the_model_that_answered_is_the_producer_and_odd_values_are_left_out():
    attributes = {"gen_ai.request.model": "alias", "gen_ai.response.model": "snapshot", "session.id": "x" * 201}
    attributes |= {"gen_ai.usage.input_tokens": -1, "gen_ai.usage.output_tokens": 2.5, "llm.cost.total": 0.25}
    assert producer_fields(attributes) == {"producer": "snapshot", "usage.producer.cost": 0.25}
