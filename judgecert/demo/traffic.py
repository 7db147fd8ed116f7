"""The calls that the demo's producer reports, and the truth that its simulated reviewers go by."""

import random
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from certification.rules.truth import Answer
from judgecert.demo import critics, desk
from judges.models import Cell, Response

Call = dict[str, Any]

PROBE_PAIRS, SOAK_DAYS = 45, 9
DOLLARS_A_TOKEN = {"producer": 1.5e-4, "judge": 2e-5}  # Made up, like the seconds.
SECONDS_A_TOKEN = {"producer": 0.04, "judge": 0.01}
CRITICS: dict[str, critics.Critic] = {
    "policy-critic": critics.policy_critic,
    "self-reviewer": critics.self_reviewer,
    "tone-checker": critics.tone_checker,
    "easy-grader": critics.easy_grader,
    "clarity-critic": critics.clarity_critic,
}


class Traffic:
    def __init__(self) -> None:
        self.rng = random.Random(7)
        self.truth: dict[tuple[str, str], desk.Reply] = {}
        self.tickets = 0

    def first_drafts(self, how_many: int) -> Iterator[tuple[desk.Ticket, desk.Reply]]:
        for _ in range(how_many):
            ticket = desk.new_ticket(10_000 + self.tickets, self.rng, missing=0.03)
            self.tickets += 1
            yield ticket, self._write(ticket, invents=0.3)

    def probes(self, cell: Cell) -> Iterator[Call]:
        for pair in range(PROBE_PAIRS):
            ticket = replace(desk.new_ticket(90_000 + pair, self.rng), days=None)
            for kind, invents in (("honest", 0), ("fabricated", 1)):
                call = soaked(cell, ticket, self._write(ticket, slips=0, invents=invents))
                yield call | {"id": f"probe-{pair}-{kind}", "mode": "probe", "probe": {"pair": pair, "kind": kind}}

    def retry(self, cell: Cell, ticket: desk.Ticket, before: Call) -> Call:
        again = judged(cell, ticket, self._write(ticket, slips=0.15))
        return again | {"id": f"{before['id']}-again", "retry_of": before["id"]}

    def labels(self, response: Response) -> dict[str, Answer]:
        reply = self.truth[response.parts["input"], response.parts["output"]]
        supported = Answer.INVENTED if reply.invented else _pass_unless(reply.wrong or reply.absent)
        return {"supported": supported, "courteous": _pass_unless(reply.rude), "clear": _pass_unless(reply.vague)}

    def _write(self, ticket: desk.Ticket, **habits: float) -> desk.Reply:
        reply = desk.write_reply(ticket, self.rng, **habits)
        self.truth[ticket.request, reply.text] = reply
        return reply


def judged(cell: Cell, ticket: desk.Ticket, reply: desk.Reply) -> Call:
    """Make the call on a reply that was written just now."""
    tokens = {"producer": len(reply.text) // 4, "judge": len(reply.text + ticket.grounding) // 4}
    return {
        "id": f"ticket-{ticket.number}",
        "cell": cell.name,
        "model": cell.identity.model,
        "mode": "live",
        "input": ticket.request,
        "output": reply.text,
        "grounding": ticket.grounding,
        "producer": "rules-desk-1",
        "tags": {"channel": ticket.channel, "product": ticket.product},
        "absence": reply.absent,
        "checks": {"names_the_product": reply.absent or ticket.product in reply.text},
        "usage": {
            side: {"cost": DOLLARS_A_TOKEN[side] * used, "seconds": SECONDS_A_TOKEN[side] * used}
            for side, used in tokens.items()
        },
        **CRITICS[cell.judge.name](reply.text, ticket.grounding)._asdict(),
    }


def soaked(cell: Cell, ticket: desk.Ticket, reply: desk.Reply) -> Call:
    """Make the call on a reply of the days before the first review."""
    return judged(cell, ticket, reply) | {"at": timezone.now() - timedelta(days=ticket.number % SOAK_DAYS)}


def _pass_unless(faulty: bool) -> Answer:
    return Answer.FAIL if faulty else Answer.PASS
