"""Grouping a file's scores into judges, each with the dimensions of one cell."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from judges.contracts.schema import Dimension
from judges.importers.drafting import names
from judges.importers.drafting.choices import EVERY, SCORE, Choices, JudgeChoices
from judges.importers.drafting.dimensions import Scored, is_on
from judges.importers.drafting.scales import find_span
from judges.importers.drafting.scoring import candidates, companion, model_in
from judges.importers.drafting.survey import Column
from judges.importers.drafting.texts import is_critique
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.rows import loosely
from judges.importers.tools.results import SCORES

MOST_DIMENSIONS = 50
MOST_JUDGES = 20


@dataclass
class Judge:
    key: str  # The name that it has unless it is given one.
    name: str
    model: str | None  # None where the file does not say.
    dimensions: list[Scored]
    critique: str | None = None
    prompt: str | None = None
    files_model: str | None = None  # The model as the file's rows name it.
    shares_columns: bool = False  # Whether other judges' rows are in the same columns.


def name_scores(sheet: Worksheet) -> dict[str, list[Column]]:
    """Give each dimension's name, with its column. Columns named after models are so many judges of one dimension."""
    said = {
        column: name.removeprefix(SCORES) for name, column in sheet.survey.suggested.items() if name.startswith(SCORES)
    }
    said |= {column: name.removeprefix(SCORES) for name, column in sheet.maps.items() if name.startswith(SCORES)}
    columns = [sheet.column(column) for column, role in sheet.roles.items() if role == SCORE]
    order = {name: place for place, name in enumerate(sheet.survey.columns)}
    named: dict[str, list[Column]] = {}
    for number, column in enumerate(sorted(columns, key=lambda column: order.get(column.name, len(order))), 1):
        name = names.slug(said.get(column.name, column.name.removeprefix(SCORES)), f"score-{number}")
        if model_in(column) and column.name not in said:
            name = "verdict"
        peers = named.get(name, [])
        if peers and not (_are_peers(column, peers[0]) and model_in(column) not in map(model_in, peers)):
            name = f"{name}-{number}"
        if name in named or len(named) < MOST_DIMENSIONS:
            named.setdefault(name, []).append(column)
        else:
            sheet.leave_out(column.name, f"a cell has at most {MOST_DIMENSIONS} scores")
    return named


def match_scores(sheet: Worksheet, dimensions: Sequence[Dimension]) -> list[Scored]:
    """Find the column for each dimension of a cell that exists: by its name, or as the only one that fits its scale."""
    matched = []
    for dimension in dimensions:
        field = f"{SCORES}{dimension.name}"
        if field not in sheet.maps:
            _match(sheet, dimension, only=len(dimensions) == 1)
        if column := sheet.field_column(field):
            support = "the cell says so"
            matched.append(
                Scored(dimension.name, column.name, dimension.scale, column.values, support, dimension.question)
            )
    for name in [name for name, role in sheet.roles.items() if role == SCORE and name not in sheet.maps.values()]:
        sheet.leave_out(name, "the cell has no such score")
    return matched


def group_judges(sheet: Worksheet, scored: Sequence[Scored]) -> list[Judge]:
    """Make a judge of each model, and where its graders ran on different rows, one of each set of them."""
    by_model: dict[str | None, list[Scored]] = defaultdict(list)
    shared = set()
    for one in scored:
        models = _models(sheet, sheet.column(one.column))
        shared.update(models if len(models) > 1 else [])
        for model in models:
            by_model[model].append(one)
    judges: list[Judge] = []
    keys: list[str] = []
    for number, (model, dimensions) in enumerate(by_model.items(), 1):
        key = names.slug(model or "", "judge") if len(by_model) > 1 else "judge"
        keys.append(f"{key}-{number}" if key in keys else key)
        judge = _as_chosen(sheet, Judge(keys[-1], keys[-1], model, [], shares_columns=model in shared))
        judges += (_with(sheet, judge, together) for together in _run_together(sheet, dimensions))
    return judges


def single_judge(sheet: Worksheet, scored: list[Scored]) -> Judge:
    models = _models(sheet, sheet.column(scored[0].column))
    return _with(sheet, _as_chosen(sheet, Judge("judge", "judge", models[0], [])), scored)


def _are_peers(column: Column, other: Column) -> bool:
    spans = [find_span(one.values) for one in (column, other)]
    words = {bool(span and span.type == "label") for span in spans}
    return bool(model_in(column) and model_in(other)) and len(words) == 1


def _match(sheet: Worksheet, dimension: Dimension, *, only: bool) -> None:
    field = f"{SCORES}{dimension.name}"
    said = [sheet.column(c) for c, role in sheet.roles.items() if role == SCORE and c not in sheet.maps.values()]
    free = [c for c in (*said, *sheet.free()) if not sheet.survey.from_a_tool or c.name.startswith(SCORES)]
    named = [column for column in free if loosely(column.name) in (loosely(field), loosely(dimension.name))]
    possible = said or [column for column in candidates(sheet) if column in free]
    fitting = [c for c in possible if 2 * sum(n for t, n in c.values.items() if is_on(t, dimension.scale)) > c.filled]
    about = [column for column in fitting if names.subject(column.name) == names.subject(dimension.name)]
    found = named[:1] or about or (said if only else []) or fitting
    if len(found) != 1 or not (named or about or (only and (said or not names.subject(found[0].name)))):
        answers = [(column.described, Choices(maps={field: column.name})) for column in found]
        answers += [("None does", Choices(maps={field: ""}))] * (not only)
        sheet.ask(f"scores:{dimension.name}", f"Which column holds the score {dimension.name!r}?", answers)
    if found:
        sheet.take(field, found[0].name)


def _models(sheet: Worksheet, column: Column) -> list[str | None]:
    """List the models whose scores a column holds, commonest first."""
    stated = sheet.field_column("model")
    if not stated and (model := model_in(column)):
        return [model]
    seen = (Counter(stated.sample.values()) | stated.values) if stated else column.models
    return [model for model, _ in seen.most_common(MOST_JUDGES) if model.isprintable() and len(model) <= 200] or [None]


def _as_chosen(sheet: Worksheet, judge: Judge) -> Judge:
    choices = sheet.choices
    said = JudgeChoices(model=None if judge.key != "judge" else choices.model, prompt=choices.prompt).model_dump()
    for key in (EVERY, judge.key):
        said |= choices.judges.get(key, JudgeChoices()).model_dump(exclude_none=True)
    name, model = said["name"] or judge.name, said["model"] or judge.model
    return replace(judge, name=name, model=model, prompt=said["prompt"], files_model=judge.model)


def _run_together(sheet: Worksheet, dimensions: list[Scored]) -> list[list[Scored]]:
    """Part dimensions that were asked of different rows. In one cell, every call would be partly unscored."""
    groups: list[list[Scored]] = []
    for one in dimensions:
        rows = sheet.column(one.column).asked.keys()
        for group in groups:
            theirs = sheet.column(group[0].column).asked.keys()
            if not sheet.survey.sparse or len(rows & theirs) >= 0.8 * len(rows | theirs):
                group.append(one)
                break
        else:
            groups.append([one])
    return groups


def _with(sheet: Worksheet, judge: Judge, dimensions: list[Scored]) -> Judge:
    """Give a judge its dimensions, and the column that holds its critique of them."""
    critique = sheet.maps.get("critique")
    if critique is None and not sheet.survey.sparse:
        others = (c for name, c in sheet.survey.columns.items() if sheet.roles.get(name, "critique") == "critique")
        reasons = sorted(filter(is_critique, others), key=lambda c: (loosely(c.name) != "critique", -c.characters))
        own = (companion(sheet, sheet.column(one.column), reasons) for one in dimensions)
        general = (column for column in reasons if not names.subject(column.name))
        if found := next(general if len(dimensions) > 1 else iter([]), None) or next(
            filter(None, (*own, *general)), None
        ):
            critique, sheet.roles[found.name] = found.name, "critique"
    return replace(judge, dimensions=dimensions, critique=critique or None)
