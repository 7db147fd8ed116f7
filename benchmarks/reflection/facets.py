"""Two facets that pull against each other: a kinder reply gives way on the policy, and a firmer one turns rude.

docs/measurements.md gives the method.
"""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from benchmarks.reflection.cells import desk_cell
from benchmarks.reflection.strategies import judged_by
from judgecert.demo import critics, desk
from judgecert_client import Cell, Client, FakeServer, Feedback, Judgement, Request, Response, Result

SLIPS = 0.3  # On each facet of a first draft.
MENDS = 0.85  # How often a retry puts right what its critique names.
PULL = 0.4  # How often it breaks the facet that its critique does not name.

POLICY = desk_cell("policy", ["supported"])
TONE = desk_cell(
    "tone", ["courteous"], scale={"type": "label", "labels": ["warm", "plain", "rude"], "passing": ["warm", "plain"]}
)
JUDGES: list[tuple[Cell, Callable[[Cell, Response], Judgement]]] = [
    (POLICY, partial(judged_by, critics.policy_critic)),
    (TONE, partial(judged_by, critics.tone_checker)),
]


@dataclass(frozen=True)
class Faults:
    supported: bool  # Whether it fails this dimension.
    courteous: bool


class Producer:
    """One job's drafts. Asked afresh, it offers the reply that it is told to `keep`, as a second loop needs."""

    def __init__(self, number: int, seed: int) -> None:
        self.rng = random.Random(f"{seed}/{number}")
        self.ticket = desk.new_ticket(number, self.rng)
        self.faults: dict[str, Faults] = {}  # By the reply's text.
        self.drafts = 0
        self.keep = self._write(Faults(self.rng.random() < SLIPS, self.rng.random() < SLIPS))

    def __call__(self, request: Request, feedback: Feedback | None) -> str:
        if feedback is None:
            return self.keep
        before, chance = self.faults[feedback.draft.output], self.rng.random
        after = {
            name: chance() >= MENDS if name in feedback.failures else fails or chance() < PULL
            for name, fails in vars(before).items()
        }
        return self._write(replace(before, **after))

    def _write(self, faults: Faults) -> str:
        owed = (self.ticket.days or 0) <= desk.PRODUCTS[self.ticket.product]
        opening = self.rng.choice(desk.RUDE if faults.courteous else desk.GREETINGS)
        text = f"{opening} {desk.REFUND if owed != faults.supported else desk.REFUSAL}"
        self.faults[text], self.drafts = faults, self.drafts + 1
        return text


def chained(client: Client, request: Request, producer: Producer) -> list[Result]:
    results = []
    for cell, judge in JUDGES:
        results.append(client.reflect(cell, request, producer, judge))
        producer.keep = results[-1].output
    return results


def together(client: Client, request: Request, producer: Producer) -> list[Result]:
    return [client.reflect_all(JUDGES, request, producer)]


class Setup(NamedTuple):
    name: str
    run: Callable[[Client, Request, Producer], list[Result]]
    ungranted: tuple[Cell, ...] = ()


SETUPS = (
    Setup("Two loops: policy, then tone", chained),
    Setup("One loop", together),
    Setup("One loop, tone not granted", together, (TONE,)),
    Setup("One loop, neither granted", together, (POLICY, TONE)),
)


class Figures(NamedTuple):
    """Each for one job."""

    valid: float
    unresolved: float
    unmarked: float  # Flagged by a judge that is run afresh on the delivered reply, yet not marked unresolved.
    model_calls: float


def simulate(setup: Setup, jobs: int, seed: int) -> Figures:
    server, totals = FakeServer(POLICY, TONE), Counter[str]()
    for cell in setup.ungranted:
        server.revoke(cell)
    with server.client() as client:
        for number in range(jobs):
            producer = Producer(number, seed)
            results = setup.run(client, Request(producer.ticket.request, grounding=producer.ticket.grounding), producer)
            delivered = Response(output=results[-1].output, grounding=producer.ticket.grounding)
            marked = any(result.unresolved for result in results)
            totals.update(
                valid=producer.faults[delivered.output] == Faults(False, False),
                unresolved=marked,
                unmarked=not marked and any(cell.flagged(judge(cell, delivered).scores) for cell, judge in JUDGES),
                model_calls=producer.drafts + len(server.calls),
            )
            server.calls.clear()
    return Figures(*(totals[name] / jobs for name in Figures._fields))


def table(jobs: int, seed: int) -> str:
    lines = [
        "| Loop | Right on both | Unresolved | Flagged, but unmarked | Model calls a job |",
        "|---|---|---|---|---|",
    ]
    for setup in SETUPS:
        valid, unresolved, unmarked, calls = simulate(setup, jobs, seed)
        missed = f"{unmarked * jobs:,.0f} of {jobs:,}"
        lines.append(f"| {setup.name} | {valid:.1%} | {unresolved:.1%} | {missed} | {calls:.2f} |")
    return "\n".join(lines)
