"""What goes into the loop and what comes out of it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from judgecert_client.judging import Judgement, Response


@dataclass(frozen=True)
class Request:
    input: Any
    _: KW_ONLY
    grounding: Any = None
    context: Any = None
    producer: str | None = None
    group: str | None = None
    tags: Mapping[str, str | float | bool] | None = None


@dataclass(frozen=True)
class Draft:
    output: Any
    _: KW_ONLY
    absence: bool | None = None  # Whether it says that the data is missing.
    grounding: Any = None  # Replaces the request's, for a producer that retrieves its own.
    url: str | None = None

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
class Attempt:
    draft: Draft
    failed_checks: Mapping[str, str] = field(default_factory=dict)  # Each with what was wrong.
    judgement: Judgement | None = None
    flagged: tuple[str, ...] = ()
    unscored: tuple[str, ...] = ()
    call_id: str | None = None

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
        """Whether the draft that is delivered is still flagged, or still fails a check."""
        return bool(self.best.failures)


def best_of(history: Sequence[Attempt]) -> Attempt:
    """A statement that data is missing beats any score, since invention is the easy way to a better one.

    An unscored dimension counts against a draft, and a tie goes to the earlier: a retry must show a gain.
    """
    return min(history, key=lambda a: (not a.draft.absence, len(a.failed_checks), len(a.flagged) + len(a.unscored)))
