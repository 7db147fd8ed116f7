"""A log of what judging did for each request, to fit a policy on. It holds signals and outcomes, and no draft."""

import hashlib
import json
import math
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from judgecert_client.policy.signals import Signals, signals_of
from judgecert_client.results import Attempt, Request, Result
from judgecert_client.usage import readable


class PolicyError(ValueError):
    """A policy cannot be fitted or loaded. The message says why."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """One request, whose first draft to pass the code checks was judged whatever it looked like."""

    signals: Signals
    group: str  # Runs that share one stay in the same half.
    valid_unjudged: bool  # Whether that draft was valid. Unjudged, it would have been delivered.
    valid: bool  # Whether the draft that was delivered is.
    marked: bool  # Whether that one was delivered as flagged or unscored.
    judge_calls: int
    cost: float | None  # Of those calls and the retries that they led to, if all of it is known.

    def __post_init__(self) -> None:
        if not all(isinstance(value, str) or is_number(value) for value in self.signals.values()):
            raise ValueError("a signal must be a number or a string")
        if not all(isinstance(one, bool) for one in (self.valid_unjudged, self.valid, self.marked)):
            raise ValueError("`valid_unjudged`, `valid` and `marked` must be true or false")
        if not isinstance(self.group, str) or not is_number(self.cost or 0):
            raise ValueError("`group` must be a string, and `cost` a number or null")
        if not is_number(self.judge_calls) or self.judge_calls < 1:
            raise ValueError("`judge_calls` must be a number from 1")

    @property
    def unmarked(self) -> bool:
        """Whether an invalid draft was delivered with nothing to say so."""
        return not self.valid and not self.marked

    @property
    def gain(self) -> int:
        """1 if judging mended or marked an invalid draft, -1 if it spoilt a valid one unnoticed, and otherwise 0."""
        return (not self.valid_unjudged) - self.unmarked


def is_number(value: Any) -> bool:
    return type(value) is int or (isinstance(value, float) and math.isfinite(value))


def passed_by_judges(attempt: Attempt) -> bool:
    return bool(attempt.verdicts) and not attempt.failures and not attempt.unscored


def run_of(request: Request, result: Result, valid: Callable[[Attempt], bool] = passed_by_judges) -> Run | None:
    """Describe a result as a run; None if it is no fair sample of what judging does, or the judge said nothing."""
    place = next((place for place, attempt in enumerate(result.history) if attempt.verdicts), None)
    if place is None or request.irreversible:
        return None
    first, *retries = result.history[place:]
    if first.picked or (first.unscored and not first.flagged):
        return None
    judgements = [verdict.judgement for attempt in (first, *retries) for verdict in attempt.verdicts.values()]
    costs = [readable(spender.usage).get("cost") for spender in judgements]
    costs += [readable(attempt.draft.usage).get("cost") for attempt in retries]
    return Run(
        signals=signals_of(request, first.draft, result.history[:place]),
        group=hashlib.sha256(str(request.group or uuid.uuid4()).encode(errors="replace")).hexdigest()[:16],
        valid_unjudged=bool(valid(first)),
        valid=bool(valid(result.best)),
        marked=result.unresolved or bool(result.best.unscored),
        judge_calls=len(judgements),
        cost=None if None in costs else sum(filter(None, costs)),
    )


class RunLog:
    """A file with one run on each line. Threads and processes may add to it at once."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def add(self, request: Request, result: Result, valid: Callable[[Attempt], bool] = passed_by_judges) -> bool:
        """Log a result if it is a fair sample, and say whether it was. Give `valid` where you know the truth."""
        if run := run_of(request, result, valid):
            with self.path.open("ab", buffering=0) as file:  # One write, so that lines cannot interleave.
                file.write(f"{json.dumps(vars(run))}\n".encode())
        return run is not None

    def __iter__(self) -> Iterator[Run]:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        yield Run(**json.loads(line))
                except (ValueError, TypeError, AttributeError) as error:
                    raise PolicyError(f"Line {number} of {self.path} is not a run: {error}") from error
