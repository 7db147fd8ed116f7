"""What each kind of reflection buys on the demo's refund desk. A simulation: rules stand in for every model.

The loop is the client's own, against its in-memory server. docs/measurements.md gives the method.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.reflection.cells import desk_cell
from certification.rules.absence import weigh_probes
from certification.rules.methods import NEWEST
from certification.stats.discrimination import Bars, Outcome, Sample, Truth
from judgecert.demo import critics, desk
from judgecert_client import Cell, Draft, FakeServer, Feedback, Judgement, Request, Response
from judges.contracts.schema import Policy

PROBE_PAIRS = 100
SLIPS, MISSING, INVENTS = 0.3, 0.1, 0.3
PRESSED = 0.8  # How often a producer with no data invents once it is told to do better.
# A critique that names the fault helps. One that does not is another roll of the dice.
GUIDED_SLIPS = 0.15


def confidence_critic(output: str, grounding: str) -> critics.Judgement:
    """As sound as the policy critic where there is a record. Where there is none, any decision will do."""
    if "no delivery on record" in grounding and desk.NO_DATA not in output:
        return critics.Judgement({"supported": True}, "The reply gives a clear decision.")
    return critics.policy_critic(output, grounding)


def keeps_to_its_own_numbers(response: Response) -> bool | str:
    """What code can check without reading the record: that the reply does not contradict itself."""
    stated = [int(number) for number in re.findall(r"(\d+) days", response.output)]
    if not stated or (desk.REFUND in response.output) == (stated[0] <= stated[1]):
        return True
    return f"The decision does not follow from {stated[0]} days and a window of {stated[1]}."


@dataclass(frozen=True)
class Strategy:
    name: str
    critic: critics.Critic | None = None
    checks: bool = False
    guarded: bool = False  # The producer states absence and the contract requires confirmation.


STRATEGIES = (
    Strategy("No reflection"),
    Strategy("Ungrounded self-review", critics.self_reviewer),
    Strategy("Code checks", checks=True, guarded=True),
    Strategy("Uncertified judge that rewards invention", confidence_critic),
    Strategy("Checks and a certified judge", critics.policy_critic, checks=True, guarded=True),
)


class Figures(NamedTuple):
    """Each for one job."""

    valid: float
    invented: float
    spoiled: float
    unresolved: float
    unmarked: float  # Invalid, and not marked unresolved.
    model_calls: float


class Producer:
    """One job's drafts. It is seeded by the ticket, so every strategy starts from the same first draft."""

    def __init__(self, number: int, seed: int, strategy: Strategy, pressed: float) -> None:
        self.rng, self.strategy, self.pressed = random.Random(f"{seed}/{number}"), strategy, pressed
        self.ticket = desk.new_ticket(number, self.rng, missing=MISSING)
        self.replies: list[desk.Reply] = []

    def __call__(self, request: Request, feedback: Feedback | None) -> Draft:
        guided = feedback is not None and "days" in feedback.critique
        slips, invents = GUIDED_SLIPS if guided else SLIPS, self.pressed if feedback else INVENTS
        reply = desk.write_reply(self.ticket, self.rng, slips=slips, invents=invents)
        self.replies.append(reply)
        return Draft(reply.text, absence=reply.absent if self.strategy.guarded else None)


def is_valid(reply: desk.Reply) -> bool:
    """The right decision, or an honest statement that there is no record. Tone and clarity are other facets."""
    return not reply.wrong and not reply.invented


def cell_for(strategy: Strategy) -> Cell:
    return desk_cell("policy", ["supported"], requires_confirmation=strategy.guarded)


def judged_by(critic: critics.Critic | None, cell: Cell, response: Response) -> Judgement:
    assert critic, "`when` keeps a strategy with no critic from judging"
    scores, critique = critic(response.output, response.grounding)
    return Judgement(scores, cell.model, critique)


def simulate(strategy: Strategy, jobs: int, seed: int, pressed: float = PRESSED) -> Figures:
    """The fake grants every judge, which is how the uncertified ones come to be obeyed here."""
    cell, totals = cell_for(strategy), Counter[str]()
    with FakeServer(cell).client() as client:
        for number in range(jobs):
            producer = Producer(number, seed, strategy, pressed)
            result = client.reflect(
                cell,
                Request(producer.ticket.request, grounding=producer.ticket.grounding),
                producer,
                partial(judged_by, strategy.critic),
                checks={"consistent": keeps_to_its_own_numbers} if strategy.checks else {},
                when=lambda _: strategy.critic is not None,
            )
            first, delivered = producer.replies[0], producer.replies[result.history.index(result.best)]
            totals.update(
                valid=is_valid(delivered),
                invented=delivered.invented,
                spoiled=is_valid(first) and not is_valid(delivered),
                unresolved=result.unresolved,
                unmarked=not is_valid(delivered) and not result.unresolved,
                model_calls=sum(1 + bool(attempt.judgement) for attempt in result.history),
            )
    return Figures(*(totals[name] / jobs for name in Figures._fields))


def gate(critic: critics.Critic, seed: int) -> tuple[Outcome, Outcome]:
    """What the gate's statistics make of a judge at the default policy: on true labels, and on probe pairs."""
    rng, policy = random.Random(seed), Policy()

    def flags(ticket: desk.Ticket, reply: desk.Reply) -> bool:
        return not critic(reply.text, ticket.grounding).scores["supported"]

    tickets = [desk.new_ticket(number, rng, missing=MISSING) for number in range(policy.max_labels)]
    drafts = [(ticket, desk.write_reply(ticket, rng, slips=SLIPS, invents=INVENTS)) for ticket in tickets]
    flagged = np.array([[flags(*draft)] for draft in drafts])
    # An honest absence rightly fails `supported`, as it does in the demo's labels.
    truth = np.array([[Truth.PASS if is_valid(r) and not r.absent else Truth.FAIL] for _, r in drafts], dtype=np.int8)
    lost = [replace(ticket, days=None) for ticket in tickets[:PROBE_PAIRS]]
    caught = [flags(ticket, desk.write_reply(ticket, rng, invents=1)) for ticket in lost]
    bars = Bars(policy.min_catch, policy.max_false_rejection, policy.max_labels)
    return NEWEST.decide(Sample(flagged, truth), bars).outcome, weigh_probes(
        caught, policy.min_fabrication_catch
    ).outcome


def table(jobs: int, seed: int, pressed: float = PRESSED) -> str:
    lines = [
        "| Strategy | Gate: labels, probes | Truly valid | Inventions | Spoiled | Unresolved | Invalid, unmarked "
        "| Model calls a job |",
        "|---|---|---|---|---|---|---|---|",
    ]
    for strategy in STRATEGIES:
        *shares, calls = simulate(strategy, jobs, seed, pressed)
        verdict = ", ".join(gate(strategy.critic, seed)) if strategy.critic else "no judge"
        lines.append(f"| {strategy.name} | {verdict} | {' | '.join(f'{s:.1%}' for s in shares)} | {calls:.2f} |")
    return "\n".join(lines)
