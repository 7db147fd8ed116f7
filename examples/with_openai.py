"""The OpenAI SDK as the producer. After `pip install openai`, run `python -m examples.with_openai`."""

import json
from functools import partial

from openai import OpenAI
from pydantic import BaseModel

from examples.mock_model import mock_model
from examples.refund_desk import CELL
from judgecert_client import Draft, FakeServer, Feedback, GroundedJudge, Request


class Reply(BaseModel):
    text: str
    lacks_data: bool  # The loop never presses a draft that says so, since a retry could only invent.
    confidence: float


def write_reply(openai: OpenAI, request: Request, feedback: Feedback | None) -> Draft:
    messages = [
        {"role": "system", "content": "Answer the customer from the record alone. Say so if it lacks the data."},
        {"role": "user", "content": json.dumps({"customer": request.input, "record": request.grounding})},
    ]
    if feedback:
        messages.append({"role": "assistant", "content": feedback.draft.output})
        messages.append({"role": "user", "content": f"Correct your reply. {feedback.critique}"})
    completion = openai.chat.completions.parse(model="your-model", messages=messages, response_format=Reply)
    reply, spent = completion.choices[0].message.parsed, completion.usage
    return Draft(
        reply.text,
        absence=reply.lacks_data,
        confidence=reply.confidence,
        usage={"input_tokens": spent.prompt_tokens, "output_tokens": spent.completion_tokens},
    )


def main() -> None:
    # For real, `OpenAI()`, `GroundedJudge()` and `Client()` take their addresses and keys from the environment.
    with mock_model() as url, OpenAI(base_url=url, api_key="none") as openai, FakeServer(CELL).client() as client:
        judge = GroundedJudge(url)
        for days in (12, 45, None):
            request = Request("Please refund my lamp.", grounding={"window": 30, "days_since_delivery": days})
            result = client.reflect(CELL, request, partial(write_reply, openai), judge)
            print(f"{result.reason}, drafts: {len(result.history)}: {result.output}")


if __name__ == "__main__":
    main()
