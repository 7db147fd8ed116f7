"""What a judge is given and gives back, and the call that reports both."""

import hashlib
import json
import logging
import uuid
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, TypedDict

from judgecert_client.contracts import Cell, ContractError
from judgecert_client.runners import Runner
from judgecert_client.scales import plain

log = logging.getLogger(__name__)

Call = dict[str, Any]


class Ungrounded(ValueError):
    """There is nothing to check the response against."""


class UngroundedScope(Ungrounded, ContractError):
    """The cell's scope gives nothing to check any response against."""


@dataclass(frozen=True, kw_only=True)
class Response:
    output: Any = None
    input: Any = None
    grounding: Any = None
    context: Any = None
    url: str | None = None


class Usage(TypedDict, total=False):
    """What one call of a model spent, as far as that is known."""

    input_tokens: int
    output_tokens: int
    cost: float
    seconds: float


@dataclass(frozen=True)
class Judgement:
    scores: Mapping[str, Any]
    model: str  # The one that really served, as the vendor reported it.
    critique: str | None = None
    quotes: Any = None
    error: str | None = None  # Makes every dimension unscored.
    prompt: str | None = None  # The template that ran, for a judge that does not take it from the cell.
    answered: bool | None = None  # With `error`: whether the model did answer, unreadably. None if that is not known.
    usage: Usage | None = field(default=None, compare=False)  # The same verdict may take longer the second time.

    @property
    def usable_scores(self) -> Mapping[str, Any]:
        return {} if self.error else self.scores


Judge = Callable[[Cell, Response], Judgement]
AnyJudge = Callable[[Cell, Response], Judgement | Awaitable[Judgement]]


async def run_judge(runner: Runner, judge: AnyJudge, cell: Cell, response: Response) -> Judgement:
    judgement = await runner.call(judge, cell, response)
    if not isinstance(judgement, Judgement) or not isinstance(judgement.scores, Mapping):
        raise TypeError(f"A judge must return a Judgement with a mapping of scores, not {judgement!r}.")
    return judgement


def failed(cell: Cell, error: Exception) -> Judgement:
    """Reported under the contract's model: no other one served, and naming another would revoke the grant."""
    log.warning("The judge of %s failed: %r", cell.name, error)
    return Judgement({}, cell.model, error=f"{type(error).__name__}: {error}")


def new_call(cell: Cell, response: Response, judgement: Judgement, **fields: Any) -> Call:
    """Stamped now, so that a call which waits in the buffer still says when it was made."""
    prompt = cell.prompt if judgement.prompt is None else judgement.prompt
    call = {
        "id": uuid.uuid4().hex,
        "cell": cell.name,
        "mode": "live",
        "at": datetime.now(UTC).isoformat(),
        "model": judgement.model,
        **cell.version,
        "prompt_sha256": hashlib.sha256(prompt.encode()).hexdigest(),
        "scores": judgement.scores,
        "critique": judgement.critique,
        "quotes": judgement.quotes,
        "error": judgement.error,
        **vars(response),
        **fields,
    }
    return {name: value for name, value in call.items() if value is not None}


def encode(document: Mapping[str, Any]) -> bytes:
    return json.dumps(document, separators=(",", ":"), default=plain).encode()
