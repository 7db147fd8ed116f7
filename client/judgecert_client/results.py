"""What goes into the loop and what comes out of it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from judgecert_client.contracts import Cell
from judgecert_client.judging import Judgement, Response, Usage
from judgecert_client.replies import Decision


@dataclass(frozen=True)
class Request:
    input: Any
    _: KW_ONLY
    grounding: Any = None
    context: Any = None
    producer: str | None = None
    group: str | None = None
    tags: Mapping[str, str | float | bool] | None = None
    trace_id: str | None = None  # By default, that of the current OpenTelemetry span.
    irreversible: bool = False  # No policy may skip its judges.
    lessons: tuple[str, ...] = ()  # The loop fills these in for the producer. No judge sees them.


@dataclass(frozen=True)
class Draft:
    output: Any
    _: KW_ONLY
    absence: bool | None = None  # Whether it says that the data is missing.
    grounding: Any = None  # Replaces the request's, for a producer that retrieves its own.
    url: str | None = None
    confidence: float | None = None  # The producer's own, on any steady scale. Only a policy reads it.
    usage: Usage | None = field(default=None, compare=False)  # The loop adds the seconds.

    def answering(self, request: Request) -> Response:
        grounding = request.grounding if self.grounding is None else self.grounding
        return Response(
            input=request.input, context=request.context, output=self.output, grounding=grounding, url=self.url
        )


@dataclass(frozen=True)
class Feedback:
    draft: Draft
    failures: tuple[str, ...]
    critique: str


@dataclass(frozen=True)
class Verdict:
    """What one cell's judge said of a draft, and what the server made of it."""

    cell: Cell = field(repr=False)
    judgement: Judgement
    decision: Decision
    granted: bool  # Whether its scores may steer the loop.

    @property
    def flagged(self) -> tuple[str, ...]:
        return self.cell.flagged(self.judgement.usable_scores)

    @property
    def unscored(self) -> tuple[str, ...]:
        return self.cell.unscored(self.judgement.usable_scores)

    @property
    def cleared(self) -> set[str]:
        """The dimensions that the judge passed under a grant."""
        names = {dimension.name for dimension in self.cell.dimensions if self.granted}
        return names.difference(self.flagged, self.unscored)


@dataclass(frozen=True)
class Attempt:
    draft: Draft
    failed_checks: Mapping[str, str] = field(default_factory=dict)  # Each with what was wrong.
    judgement: Judgement | None = None  # The first cell's.
    flagged: tuple[str, ...] = ()  # By any cell, granted or not. So is `unscored`.
    unscored: tuple[str, ...] = ()
    call_id: str | None = None  # All its calls share it.
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)  # By the cell's name.
    picked: bool = False  # Whether it was judged outside a policy's random share, and so is no evidence.

    @property
    def failures(self) -> tuple[str, ...]:
        return (*self.failed_checks, *self.flagged)


@dataclass(frozen=True)
class Result:
    best: Attempt
    history: tuple[Attempt, ...]
    reason: str  # Why the loop stopped.

    @property
    def output(self) -> Any:
        return self.best.draft.output

    @property
    def unresolved(self) -> bool:
        """Whether the draft that is delivered is still flagged by any cell, or still fails a check."""
        return bool(self.best.failures)
