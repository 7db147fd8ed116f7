"""What every tool's reader yields, and the rows that it becomes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from core.prose import shorten
from judges.importers.rows import GraderResult, Row
from judges.scales import as_text

SCORES, HUMAN = "scores.", "human."


@dataclass
class Judged:
    """One response, with what graders and people said of it."""

    id: str
    fields: dict[str, Any] = field(default_factory=dict)
    verdicts: list[GraderResult] = field(default_factory=list)
    human: dict[str, Any] = field(default_factory=dict)


def failure(name: str, cause: Any, *, model: str | None = None, at: Any = None) -> GraderResult:
    """A grader that broke. Its value lies on no scale, so it is unscored, and shows why."""
    return GraderResult(name, f"failed: {shorten(as_text(cause), 500)}", model=model, at=at, failed=True)


def merged(parts: list[Judged]) -> Judged:
    whole = Judged(parts[0].id)
    for part in parts:
        whole.fields |= part.fields
        whole.verdicts += part.verdicts
        whole.human |= part.human
    return whole


def as_rows(line: int, judged: Judged) -> Iterator[Row]:
    """One row; and where a grader judged the response again, one more each time, with `#2`, `#3`… on its id."""
    rounds: dict[int, dict[str, GraderResult]] = {1: {}}
    times: Counter[str] = Counter()
    for verdict in sorted(judged.verdicts, key=lambda verdict: str(verdict.at or "")):
        column = f"{SCORES}{verdict.name}"
        times[column] += 1
        rounds.setdefault(times[column], {})[column] = verdict
    fields = {name: value for name, value in judged.fields.items() if value is not None}
    human = {f"{HUMAN}{name}": value for name, value in judged.human.items()}
    for number, verdicts in rounds.items():
        own = {"id": judged.id} | human if number == 1 else {"id": f"{judged.id}#{number}"}
        yield Row(line, own | fields | {column: one.value for column, one in verdicts.items()}, verdicts=verdicts)
