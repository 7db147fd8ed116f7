"""Six made-up tickets through the loop. Two rules stand in for the models, so it needs only the client."""

import logging
from pathlib import Path

from judgecert_client import Cell, Client, Draft, FakeServer, Feedback, Judgement, Request, Response, Result, load_cell

CELL = load_cell(Path(__file__).with_name("contract.yaml"), "policy-critic/refunds/policy/refund-reply")
WINDOW = 30
REFUND, REFUSAL = "We will refund it.", "It is too late for a refund."


def write_reply(request: Request, feedback: Feedback | None) -> Draft:
    """A producer that refunds everything until it is corrected. Yours would put `feedback.critique` in its prompt."""
    if request.grounding["days_since_delivery"] is None:
        return Draft("I have no record of the delivery, so I cannot decide yet.", absence=True)
    if feedback is None:
        return Draft(f"Dear [NAME], {REFUND}" if "kettle" in request.input else REFUND, absence=False)
    return Draft(REFUSAL if "supported" in feedback.failures else REFUND, absence=False)


def policy_critic(cell: Cell, response: Response) -> Judgement:
    """With a real model, use `GroundedJudge()` in place of this."""
    days = response.grounding["days_since_delivery"]
    if days is None:
        return Judgement({"supported": False}, cell.model, "Nothing on record supports a decision.")
    supported = (REFUND in response.output) == (days <= WINDOW)
    return Judgement({"supported": supported}, cell.model, f"Delivered {days} days ago; the window is {WINDOW}.")


def is_filled_in(response: Response) -> bool | str:
    return "[NAME]" not in response.output or "Remove the [NAME] placeholder."


def hold(result: Result) -> None:
    print(f"    held for a person: still fails {', '.join(result.best.failures)}")


def answer(client: Client, title: str, product: str, days: int | None) -> None:
    print(title)
    request = Request(f"Please refund my {product}.", grounding={"window": WINDOW, "days_since_delivery": days})
    result = client.reflect(
        CELL, request, write_reply, policy_critic, checks={"filled-in": is_filled_in}, on_unresolved=hold
    )
    print(f"    {result.reason}, drafts: {len(result.history)}: {result.output}")


def main() -> None:
    logging.getLogger("judgecert_client").setLevel(logging.ERROR)  # The outage below is on purpose.
    server = FakeServer(CELL)
    with server.client() as client:  # With a real server: Client(url, token).
        answer(client, "A good first draft", "lamp", 12)
        answer(client, "A failed code check goes back without a judge's call", "kettle", 12)
        answer(client, "A wrong decision is retried against the critique", "backpack", 45)
        answer(client, "Missing data is never retried", "jacket", None)
        server.down = True
        answer(client, "With the server down, nothing is retried against the judge", "board game", 45)
        server.down = False
        server.revoke(CELL)
        answer(client, "Nor after a revocation", "phone case", 45)
    print(client.counts)


if __name__ == "__main__":
    main()
