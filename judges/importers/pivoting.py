"""A file with a row for each metric, turned into one row for each response. The rows wait on disk, in any order."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from core.errors import Refusal
from core.prose import near
from judges.importers.names import INPUTS, OUTPUTS, RATER, REASONS, is_an_id
from judges.importers.rows import GraderResult, Row, is_blank, lookup, loosely, text_at
from judges.importers.scratch import scratch
from judges.importers.spellings import is_nothing, plain_number, read_boolean
from judges.importers.tools.results import SCORES, failure
from judges.scales import as_text

Read = Callable[[], Iterator[Row]]

NO_PIVOT = "none"
METRICS = (
    *("metric", "metricname", "criterion", "criteria", "dimension", "aspect", "scorer", "scorename", "evalname"),
    *("evaluationname", "feedbackkey", "variable", "key", "check", "measure"),
)
PASSES = ("passed", "pass", "success")
VALUES = ("score", "judgescore", "metricscore", "metricvalue", "value", "verdict", "grade", "rating", "result", *PASSES)
PEOPLES = ("label", "human", "humanlabel", "humanscore", "humanrating")
# What else a row may say of its own verdict, by the name of GraderResult's field.
ROLES = {
    "critique": (*REASONS, *(f"judge{word}" for word in REASONS)),
    "passed": PASSES,
    "threshold": ("threshold",),
    "failed": ("error",),
    "model": ("judgemodel", "gradermodel", "evaluationmodel", "evalmodel"),
    "at": ("at", "timestamp", "createdat", "time", "date"),
}
SHOWN_AS_COLUMNS = ("model", "at")
MOST_METRICS = 200


@dataclass(frozen=True)
class Pivot:
    metric: str
    score: str
    prefix: str  # Of the new columns, which says whether they are a judge's or people's.
    roles: dict[str, str]
    own: frozenset[str] = frozenset()  # Other columns that belong to a metric, not to the response.

    @property
    def remark(self) -> str:
        return f"Read a row for each {self.metric!r}, and gathered its {self.score!r} into columns {self.prefix}NAME."


def find_pivot(read: Read, option: str | None) -> Pivot | None:
    """Plan the pivot that `option` names. Without one, do so only if most responses do have several metrics."""
    columns = next((list(row.values) for row in read() if not row.fault), [])
    if option == NO_PIVOT or not columns:
        return None
    if option:
        metric, score = _named(option, columns)
    else:
        metric, score = _first(METRICS, columns), _first(VALUES + PEOPLES, columns)
    if not metric or not score:
        return None
    rest = [column for column in columns if column not in (metric, score)]
    roles = {role: column for role, names in ROLES.items() if (column := _first(names, rest))}
    has_rater = any(RATER.search(loosely(column)) for column in rest) and not _first(PEOPLES, rest)
    pivot = Pivot(metric, score, "labels." if has_rater or loosely(score) in PEOPLES else SCORES, roles)
    for anchor in _anchors(rest):
        if (varying := _varying(read(), anchor, metric)) is not None:
            theirs = {c for c in varying if c in rest and c not in roles.values() and not RATER.search(loosely(c))}
            return replace(pivot, own=frozenset(theirs))
    return pivot if option else None


def pivoted(rows: Iterable[Row], pivot: Pivot) -> Iterator[Row]:
    """Gather the rows that agree in everything that is not a metric's own, so that no two responses are mixed."""
    apart = {pivot.metric, pivot.score, *pivot.roles.values(), *pivot.own}
    spellings: dict[str, str] = {}
    with scratch() as responses:
        for row in rows:
            if row.fault or not text_at(row.values, pivot.metric):
                yield Row(row.line, {}, row.fault or f"Its {pivot.metric!r} is empty.")
            else:
                name = text_at(row.values, pivot.metric)
                name = spellings.setdefault(_tidied(name).casefold().rstrip("."), name)
                shared = {
                    c: _tidied(value) for c, value in row.values.items() if c not in apart and not is_blank(value)
                }
                responses.add(sorted(shared.items()), (row.line, name, row.values))
        for same in responses.lists():
            rounds: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
            times = Counter[str]()
            for _, name, values in same:
                times[name] += 1
                rounds[times[name]][name] = values
            for number, by_metric in rounds.items():
                yield _gathered(same[0][0], number, by_metric, pivot)


def _tidied(value: Any) -> str:
    """Give a value without the differences that only typing makes."""
    return unicodedata.normalize("NFKC", as_text(value)).strip()


def _named(option: str, columns: list[str]) -> tuple[str, str]:
    metric, _, score = option.partition("=")
    wanted = [metric.strip(), score.strip() or _first(VALUES, columns) or "score"]
    for name in wanted:
        if not _first([loosely(name)], columns):
            detail = f"There is no column {name!r}.{near(name, columns)}"
            raise Refusal("unknown_column", detail, hint="Give --pivot METRIC_COLUMN=SCORE_COLUMN.", choice="pivot")
    return _first([loosely(wanted[0])], columns), _first([loosely(wanted[1])], columns)


def _first(names: Iterable[str], columns: Sequence[str]) -> str:
    return next((column for name in names for column in columns if loosely(column) == name), "")


def _anchors(columns: list[str]) -> list[list[str]]:
    """List the sets of columns that may tell a response. An id may be the row's own, so the text is tried too."""
    texts = [column for column in columns if loosely(column) in (*INPUTS, *OUTPUTS)]
    with_ids = [[column, *texts] for column in columns if is_an_id(column)][:3]
    return with_ids + [texts] * bool(_first(OUTPUTS, texts))


def _varying(rows: Iterable[Row], anchor: list[str], metric: str) -> set[str] | None:
    """Find the columns that differ among one response's rows; None unless most responses have several metrics."""
    metrics, varying, total, together, plain = set[str](), Counter[str](), 0, 0, 0
    with scratch() as responses:
        for row in rows:
            metrics.add(text_at(row.values, metric))
            if len(metrics) > MOST_METRICS:
                return None
            responses.add([_tidied(row.values.get(column)) for column in anchor], row.values)
        for same in responses.lists():
            names = {text_at(values, metric) for values in same}
            total, together = total + len(same), together + len(same) * (len(names) > 1)
            if len(same) == len(names) > 1:  # Where a metric repeats, what differs may be what tells responses apart.
                plain += 1
                varying.update(c for c in same[0] if len({_tidied(values.get(c)) for values in same}) > 1)
    if 2 * together <= total:
        return None
    return {column for column, times in varying.items() if 2 * times > plain or not is_an_id(column)}


def _gathered(line: int, round_: int, by_metric: dict[str, dict[str, Any]], pivot: Pivot) -> Row:
    used = {pivot.metric, pivot.score, *(c for role, c in pivot.roles.items() if role not in SHOWN_AS_COLUMNS)}
    if pivot.prefix != SCORES:
        used = {pivot.metric, pivot.score}
    first, *others = by_metric.values()
    differing = {c for c in pivot.roles.values() if any(other.get(c) != first.get(c) for other in others)}
    values = {column: value for column, value in first.items() if column not in used | pivot.own | differing}
    if round_ > 1 and "id" in values and pivot.prefix == SCORES:  # Judged again, as in a tool's results.
        values["id"] = f"{values['id']}#{round_}"
    verdicts = {}
    for name, row in by_metric.items():
        column = f"{pivot.prefix}{name}"
        values[column] = lookup(row, pivot.score)
        if pivot.prefix == SCORES:
            verdicts[column] = _verdict(name, row, pivot)
            values[column] = verdicts[column].value
        values |= {f"{own}.{name}": row[own] for own in row if own in pivot.own}
    return Row(line, values, verdicts=verdicts)


def _verdict(name: str, row: dict[str, Any], pivot: Pivot) -> GraderResult:
    said = {role: text for role, column in pivot.roles.items() if not is_nothing(text := text_at(row, column))}
    score, model, at = lookup(row, pivot.score), said.get("model"), said.get("at")
    if is_blank(score) or read_boolean(said.get("failed", False)) is not False:
        return failure(name, said.get("failed", "no score"), model=model, at=at)
    verdict = GraderResult(name, score, said.get("critique"), model, at)
    return verdict.with_mark(read_boolean(said.get("passed")), plain_number(said.get("threshold", "")))
