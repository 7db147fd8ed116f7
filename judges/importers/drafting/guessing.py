"""Guessing which columns hold the fields, the judges' scores and people's labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from core.errors import Refusal
from core.prose import near
from judges.importers.columns import describe, find_column, named
from judges.importers.drafting.scales import guess_scale, sounds_like_a_verdict
from judges.importers.drafting.survey import Column, survey
from judges.importers.rows import loosely
from judges.importers.tables import Table
from judges.importers.tools.results import HUMAN, SCORES
from judges.scales import LabelScale, NumberScale, Scale, folded

# Each field that a draft maps, and what else people call it.
FIELDS = {
    "id": "call_id trace_id request_id example_id sample_id uuid",
    "input": "question prompt query user_input request user_message instruction inputs",
    "context": "history",
    "output": "response answer completion actual_output reply model_output generation prediction outputs summary",
    "grounding": "reference contexts retrieved_contexts retrieval_context passage source_text expected_output",
    "url": "link trace_url",
    "critique": "reason reasoning explanation rationale justification feedback comment",
    "at": "timestamp created_at time date datetime",
    "model": "judge_model grader_model evaluation_model",
    "producer": "",
    "group": "conversation_id session_id thread_id",
    **dict.fromkeys(["mode", "cell", "error", "absence", "retry_of", "fingerprint", "prompt_sha256", "quotes"], ""),
    **dict.fromkeys(["scores", "tags", "checks", "probe"], ""),
}
MODES = {"live", "test", "probe", "replay"}
A_MODEL = re.compile(r"gpt|claude|gemini|llama|mistral|mixtral|davinci|qwen|deepseek|sonnet|haiku|opus|gemma|^o\d\b")
PEOPLE = re.compile(r"human|gold|annotat|reviewer|manual|expert|ground.?truth|^labels?\b")
A_SCORE = re.compile(r"score|grade|rating|verdict|judge|result|pass|eval")
A_MEASURE = re.compile(
    r"(^|[\W_])(id|index|idx|row|no|num|turn|epoch|step|version|latency|duration|ms|seconds|tokens?|cost|count|length"
    r"|temperature|threshold|seed|cached)($|[\W_])"
)
A_REASON = re.compile(r"critique|reason|explanation|rationale|justification|feedback|comment")


@dataclass
class Scored:
    name: str
    column: str
    scale: Scale
    values: Counter[str]


@dataclass
class Judge:
    name: str
    model: str | None  # None where the file does not say.
    dimensions: list[Scored]
    critique: str | None


@dataclass
class Guess:
    fields: dict[str, str]  # An empty column means that the one of the field's name holds something else.
    judges: list[Judge]
    labels: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)


def guess(table: Table, maps: Mapping[str, str]) -> Guess:
    columns = survey(table)
    given = {name: column and find_column(column, list(columns)) for name, column in maps.items()}
    if unknown := [name for name in given if name not in FIELDS and not name.startswith((SCORES, "labels."))]:
        raise Refusal("invalid_map", f"--map names no field {unknown[0]!r}.{near(unknown[0], FIELDS)}")
    fields = _fields(columns, given, by_other_names=not table.tool)
    inside = tuple(f"{column}." for name, column in fields.items() if column and name != "scores")
    free = [c for c in columns if c not in (*fields.values(), *given.values()) and not c.startswith(inside)]
    people = [column for column in free if _is_peoples(column, table) and guess_scale("", columns[column].values)]
    chosen = _under(SCORES, given) or _scores([column for column in free if column not in people], columns, table)
    judges = _judges(chosen, columns, fields, free)
    if not judges:
        detail = f"No column looks like a judge's scores. Give --map scores.NAME=COLUMN. {describe(table.columns)}"
        raise Refusal("missing_column", detail)
    if "model" in fields and "model" not in given and any(_is_a_model(one.column) for one in judges[0].dimensions):
        fields = {"producer": fields["model"]} | fields | {"model": ""}  # The columns name the judges already.
    labels = _under("labels.", given) or ({} if table.tool else _labels(people, judges[0].dimensions))
    used = {*fields.values(), *labels.values(), *(judge.critique for judge in judges)}
    used |= {one.column for judge in judges for one in judge.dimensions}
    unused = [c for c in free if c not in used and not columns[c].objects and not c.startswith(("tags.", "checks."))]
    return Guess(fields, judges, labels, [c for c in unused if not table.tool or c.startswith((SCORES, HUMAN))])


def slug(text: str, otherwise: str) -> str:
    return re.sub(r"[^a-z0-9._]+", "-", text.casefold())[:56].strip("-._") or otherwise


def _under(prefix: str, given: Mapping[str, str]) -> dict[str, str]:
    return {
        slug(name.removeprefix(prefix), "score"): column
        for name, column in given.items()
        if column and name.startswith(prefix)
    }


def _fields(columns: dict[str, Column], given: Mapping[str, str], *, by_other_names: bool) -> dict[str, str]:
    fields = {name: column for name, column in given.items() if name in FIELDS}
    for name, others in FIELDS.items():
        free = [column for column in columns if column not in (*fields.values(), *given.values())]
        if name in fields:
            continue
        if own := named(name, free):
            fields[name] = own if _could_be(name, columns[own]) else ""
        elif by_other_names:
            alike = (column for other in others.split() for column in free if loosely(column) == loosely(other))
            if column := next((column for column in alike if _could_be(name, columns[column])), None):
                fields[name] = column
    return fields


def _could_be(name: str, column: Column) -> bool:
    if name == "mode":
        return bool(column.values) and set(map(folded, column.values)) <= MODES
    if name == "cell":  # The draft's cell has a new name.
        return False
    return column.objects == column.filled if name in ("scores", "tags", "checks", "probe") else True


def _is_peoples(column: str, table: Table) -> bool:
    return column.startswith(HUMAN) if table.tool else bool(PEOPLE.search(column.casefold()))


def _is_a_model(column: str) -> bool:
    return not column.startswith(SCORES) and not A_SCORE.search(column.lower()) and bool(A_MODEL.search(column.lower()))


def _scores(free: list[str], columns: dict[str, Column], table: Table) -> dict[str, str]:
    """Dimensions' names, each with its column."""
    declared = [column for column in free if column.startswith(SCORES) and columns[column].values]
    graded = [column for column in declared if not columns[column].by_code]
    found = graded or declared or ([] if table.tool else [c for c in free if _looks_scored(c, columns[c])])
    names: dict[str, str] = {}
    for number, column in enumerate(found, 1):
        name = slug(column.removeprefix(SCORES), f"score-{number}")
        names[f"{name}-{number}" if name in names else name] = column
    return names


def _looks_scored(name: str, column: Column) -> bool:
    scale = guess_scale(name, column.values)
    if scale is None or column.values.total() * 2 < column.filled or A_REASON.search(name.casefold()):
        return False
    if A_MEASURE.search(name.casefold()) or name.startswith(("tags.", "checks.")):
        return False
    if A_SCORE.search(name.casefold()) or _is_a_model(name):
        return True
    if isinstance(scale, LabelScale):
        return any(sounds_like_a_verdict(label) for label in column.values)
    return not isinstance(scale, NumberScale) or (scale.min >= -1 and scale.max <= 100)


def _judges(chosen: dict[str, str], columns: dict[str, Column], fields: dict[str, str], free: list[str]) -> list[Judge]:
    """Columns named after models are so many judges of one question. Any others are one judge's dimensions."""
    stated = columns[fields["model"]].commonest if fields.get("model") else None
    by_model: dict[str | None, list[Scored]] = defaultdict(list)
    pooled = sum((columns[column].values for column in chosen.values() if _is_a_model(column)), Counter[str]())
    shared = guess_scale("", pooled)
    for name, column in chosen.items():
        values, graders = columns[column].values, columns[column].models.most_common(1)
        if not (scale := guess_scale(name, values)):
            continue
        if not _is_a_model(column):
            by_model[graders[0][0] if graders else stated].append(Scored(name, column, scale, values))
            continue
        if shared and shared.type == scale.type:  # One scale for them all, so that they can share labels.
            scale, values = shared, pooled
        by_model[column].append(Scored("verdict" if name == slug(column, "") else name, column, scale, values))
    judges: dict[str, Judge] = {}
    for number, (model, scored) in enumerate(by_model.items(), 1):
        name = slug(model or "", "judge") if len(by_model) > 1 else "judge"
        name = f"{name}-{number}" if name in judges else name
        judges[name] = Judge(name, model, scored, _critique(scored, free) or fields.get("critique"))
    return list(judges.values())


def _critique(scored: Iterable[Scored], free: list[str]) -> str | None:
    """A column such as `clarity_reason` beside `clarity` or `clarity_score`."""
    stems = [loosely(one.column).removesuffix("score") for one in scored]
    reasons = (column for column in free if A_REASON.search(column.casefold()) and not PEOPLE.search(column.casefold()))
    return next((c for c in reasons if re.sub(rf"({A_REASON.pattern})(s|ing)?", "", loosely(c)) in stems), None)


def _labels(people: list[str], dimensions: list[Scored]) -> dict[str, str]:
    if len(dimensions) == 1:
        return {dimensions[0].name: people[0]} if people else {}
    pairs = (
        (one.name, c) for one in dimensions for c in people if loosely(one.name).removesuffix("score") in loosely(c)
    )
    return dict(pairs)
