"""Memories of slips, over 200 jobs whose slip rates change halfway. docs/measurements.md gives the method."""

import random
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.reflection.cells import desk_cell
from judgecert_client import Cell, FakeServer, Feedback, Judgement, Lesson, Lessons, MemoryStore, Request, Response
from judgecert_client.lessons.stores import Change

JOBS, CHANGE = 200, 100
EARLY, LATE = ("dates", "length", "tone"), ("amounts", "format", "clarity")  # The slips that are common in each half.
CHECKED = ("dates", "length", "amounts", "format")  # Code finds these, and a granted judge the others.
COMMON, RARE = 0.3, 0.02
HEEDED = 0.8  # The share of a slip that its lesson prevents.
MISLED = 0.6  # The rate of a slip whose lesson has become wrong, while that lesson is handed.
MENDS = 0.9
# A memory has recovered once the mean of so many jobs is this low. The three best lessons would give 22%.
WINDOW, RECOVERED = 10, 0.27

CELL = desk_cell("style", ["tone", "clarity"])
WORDING = {name: name for name in EARLY + LATE}


class Permanent(MemoryStore):
    """Keeps each lesson just as it was learnt. They tie, so the oldest are handed, or else the newest."""

    def __init__(self, *, newest_first: bool = False) -> None:
        super().__init__()
        self.newest_first = newest_first

    def update(self, scope: str, change: Change) -> None:
        def only_adding(known: list[Lesson]) -> list[Lesson]:
            new = [lesson for lesson in change(known) if lesson.slip not in {one.slip for one in known}]
            return new + known if self.newest_first else known + new

        super().update(scope, only_adding)


MEMORIES: dict[str, Callable[[], Lessons | None]] = {
    "None": lambda: None,
    "Permanent, oldest 3": lambda: Lessons(WORDING, Permanent()),
    "Permanent, newest 3": lambda: Lessons(WORDING, Permanent(newest_first=True)),
    "Fading, best 3": lambda: Lessons(WORDING),
    "Permanent, all": lambda: Lessons(WORDING, Permanent(), most=len(WORDING)),
    "Fading, all": lambda: Lessons(WORDING, most=len(WORDING)),
}
PLOTTED = tuple(MEMORIES)[:4]
# Each names the lessons that become wrong at the change.
CHANGES = {"Other slips become common": (), "And an old lesson becomes wrong": EARLY[:1]}


class Curve(NamedTuple):
    """Means over the runs, for each job."""

    slipped: NDArray[np.float64]  # The share of first drafts with any slip.
    handed: NDArray[np.float64]

    @property
    def smoothed(self) -> NDArray[np.float64]:
        """The mean of the last few jobs, within the same half."""
        starts = [max(job + 1 - WINDOW, job // CHANGE * CHANGE) for job in range(JOBS)]
        return np.array([self.slipped[start : job + 1].mean() for job, start in enumerate(starts)])

    @property
    def recovery(self) -> int | None:
        """The jobs that it takes after the change to recover."""
        back = self.smoothed[CHANGE + WINDOW - 1 :] <= RECOVERED
        return int(back.argmax()) + WINDOW if back.any() else None


class Producer:
    """One job's drafts, each the list of its own slips. Every memory meets the same luck."""

    def __init__(self, job: int, seed: str, wrong: tuple[str, ...]) -> None:
        self.rng = random.Random(f"{seed}/{job}")
        self.common, self.wrong = (EARLY, ()) if job < CHANGE else (LATE, wrong)
        self.handed = 0

    def __call__(self, request: Request, feedback: Feedback | None) -> list[str]:
        if feedback:
            mended = [slip for slip in feedback.failures if self.rng.random() < MENDS]
            return [slip for slip in feedback.draft.output if slip not in mended]
        self.handed = len(request.lessons)
        return [slip for slip in WORDING if self.rng.random() < self._rate(slip, taught=slip in request.lessons)]

    def _rate(self, slip: str, *, taught: bool) -> float:
        if taught and slip in self.wrong:
            return MISLED
        return (COMMON if slip in self.common else RARE) * (1 - HEEDED * taught)


def avoids(slip: str, response: Response) -> bool:
    return slip not in response.output


def judge(cell: Cell, response: Response) -> Judgement:
    return Judgement({one.name: avoids(one.name, response) for one in cell.dimensions}, cell.model, "Mend it.")


def simulate(memory: str, wrong: tuple[str, ...], runs: int, seed: int) -> Curve:
    server, checks = FakeServer(CELL), {slip: partial(avoids, slip) for slip in CHECKED}
    slipped, handed = np.zeros(JOBS), np.zeros(JOBS)
    with server.client() as client:
        for run in range(runs):
            lessons = MEMORIES[memory]()
            for job in range(JOBS):
                producer = Producer(job, f"{seed}/{run}", wrong)
                result = client.reflect(CELL, Request(job), producer, judge, checks=checks, lessons=lessons)
                slipped[job] += bool(result.history[0].draft.output)
                handed[job] += producer.handed
                server.calls.clear()
    return Curve(slipped / runs, handed / runs)


def simulate_all(runs: int, seed: int) -> dict[str, dict[str, Curve]]:
    return {change: {one: simulate(one, wrong, runs, seed) for one in MEMORIES} for change, wrong in CHANGES.items()}


def table(curves: dict[str, dict[str, Curve]]) -> str:
    lines = [
        "| At the change | Lessons | Jobs 1–100 | Jobs 101–200 | Jobs to recover | Lessons a prompt |",
        "|---|---|---|---|---|---|",
    ]
    for change, memories in curves.items():
        for place, (memory, curve) in enumerate(memories.items()):
            recovery = curve.recovery or "never"
            shares = f"{curve.slipped[:CHANGE].mean():.0%} | {curve.slipped[CHANGE:].mean():.0%}"
            handed = curve.handed[CHANGE:].mean()
            lines.append(f"| {'' if place else change} | {memory} | {shares} | {recovery} | {handed:.1f} |")
    return "\n".join(lines)
