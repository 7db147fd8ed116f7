"""A pydantic-ai agent as the producer. After `pip install 'pydantic-ai-slim[openai]'`, run it with `python -m`."""

import asyncio
import json

from pydantic import BaseModel
from pydantic_ai import Agent, NativeOutput
from pydantic_ai.messages import ModelMessage
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from examples.mock_model import mock_model
from examples.refund_desk import CELL
from judgecert_client import AsyncGroundedJudge, Draft, FakeServer, Feedback, Request


class Reply(BaseModel):
    text: str
    lacks_data: bool  # The loop never presses a draft that says so, since a retry could only invent.
    confidence: float


class Conversation:
    """One request's drafts. Keep the judge out of the agent's own validators, which would retry with no grant."""

    def __init__(self, agent: Agent[None, Reply]) -> None:
        self.agent, self.messages = agent, list[ModelMessage]()

    async def __call__(self, request: Request, feedback: Feedback | None) -> Draft:
        ticket = json.dumps({"customer": request.input, "record": request.grounding})
        prompt = f"Correct your reply. {feedback.critique}" if feedback else ticket
        run = await self.agent.run(prompt, message_history=self.messages)
        self.messages = run.all_messages()
        return Draft(
            run.output.text,
            absence=run.output.lacks_data,
            confidence=run.output.confidence,
            usage={"input_tokens": run.usage.input_tokens, "output_tokens": run.usage.output_tokens},
        )


async def main() -> None:
    # For real, `OpenAIProvider()`, `AsyncGroundedJudge()` and `AsyncClient()` read the environment.
    with mock_model() as url:
        model = OpenAIChatModel("your-model", provider=OpenAIProvider(base_url=url, api_key="none"))
        instructions = "Answer the customer from the record alone. Say so if it lacks the data."
        agent, judge = Agent(model, output_type=NativeOutput(Reply), instructions=instructions), AsyncGroundedJudge(url)
        async with FakeServer(CELL).async_client() as client:
            for days in (12, 45, None):
                request = Request("Please refund my lamp.", grounding={"window": 30, "days_since_delivery": days})
                result = await client.reflect(CELL, request, Conversation(agent), judge)
                print(f"{result.reason}, drafts: {len(result.history)}: {result.output}")


if __name__ == "__main__":
    asyncio.run(main())
