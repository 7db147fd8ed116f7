"""What every tool's reader yields, and the rows that it becomes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from core.errors import Refusal
from core.prose import listing, shorten
from judges.importers.rows import GraderResult, Rating, Row
from judges.scales import as_text

T = TypeVar("T")

SCORES, HUMAN = "scores.", "human."
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


@dataclass
class Judged:
    """One response, with what graders and people said of it."""

    id: str
    fields: dict[str, Any] = field(default_factory=dict)
    verdicts: list[GraderResult] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    parts: list["Judged"] = field(default_factory=list)  # What else was judged with it, such as a retrieved chunk.


Items = Iterator[tuple[int, Judged]]  # Each with its line.


def attempt(tool: str, step: Callable[[], T]) -> T | str:
    """Take one step of reading a tool's file. Where the file is not as expected, give the fault instead."""
    try:
        return step()
    except Refusal as refusal:
        return refusal.detail
    except MISSHAPEN as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else "a value is of another type"
        return f"It is not as {tool} writes it: {cause}."


def check_types(verdicts: Iterable[GraderResult], ratings: Iterable[Rating]) -> None:
    """Raise TypeError for a name that is not text, while the fault can still be laid on one row."""
    named = [*((one.name, one.model) for one in verdicts), *((one.name, one.rater) for one in ratings)]
    if not all(isinstance(name, str) and isinstance(who, str | None) for name, who in named):
        raise TypeError


def is_a_persons(source: Any, *, person: str, graders: Sequence[str]) -> bool:
    """Tell who gave a score by the tool's word for its source. An unknown word must not pass a grader for a person."""
    word = as_text(source).strip().upper()
    if word != person and word not in graders:
        detail = f"Its source is {shorten(as_text(source), 40)!r}, not {listing([*graders, person], 'or')}."
        raise Refusal("unreadable_row", detail)
    return word == person


def failure(name: str, cause: Any, *, model: str | None = None, at: Any = None) -> GraderResult:
    """A grader that broke. Its value lies on no scale, so it is unscored, and shows why."""
    return GraderResult(name, f"failed: {shorten(as_text(cause), 500)}", model=model, at=at, failed=True)


def merged(same: list[Judged]) -> Judged:
    whole, *rest = same
    for other in rest:
        whole.fields |= other.fields
        whole.verdicts += other.verdicts
        whole.ratings += other.ratings
    return whole


def annotated(row: Row, verdicts: Iterable[GraderResult], ratings: Iterable[Rating] = ()) -> Row:
    """Add a column for each grader and for each question that people answered. Of one person's, the last stands."""
    by_grader = {f"{SCORES}{verdict.name.strip()}": verdict for verdict in verdicts}
    by_question: dict[str, dict[object, Rating]] = defaultdict(dict)
    for position, rating in enumerate(ratings):
        by_question[f"{HUMAN}{rating.name.strip()}"][rating.rater or position] = rating
    answers = {column: list(by_rater.values()) for column, by_rater in by_question.items()}
    values = {column: given[-1].value for column, given in answers.items()}
    values |= {column: verdict.value for column, verdict in by_grader.items()}
    return row._replace(values=row.values | values, verdicts=by_grader, ratings=answers)


def as_rows(line: int, judged: Judged) -> Iterator[Row]:
    """One row; and where a grader judged the response again, one more each time, with `#2`, `#3`… on its id."""
    rounds: dict[int, list[GraderResult]] = {1: []}
    times: Counter[str] = Counter()
    for verdict in sorted(judged.verdicts, key=lambda verdict: str(verdict.at or "")):
        times[verdict.name] += 1
        rounds.setdefault(times[verdict.name], []).append(verdict)
    fields = {name: value for name, value in judged.fields.items() if value is not None}
    yield annotated(Row(line, {"id": judged.id} | fields, warnings=judged.warnings), rounds.pop(1), judged.ratings)
    for number, verdicts in rounds.items():
        yield annotated(Row(line, {"id": f"{judged.id}#{number}"} | fields), verdicts)
    for part in judged.parts:
        yield from as_rows(line, part)
