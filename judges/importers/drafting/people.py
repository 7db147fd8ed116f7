"""Pairing people's columns with the dimensions that they label, and finding the scale that people used."""

from collections import Counter
from collections.abc import Mapping, Sequence

from judges.importers.drafting import names
from judges.importers.drafting.choices import IGNORE, LABEL, LABELS, Choices, ScoreChoices, chosen_for
from judges.importers.drafting.dimensions import good_end, is_on, plausible_ends
from judges.importers.drafting.direction import Evidence, orient
from judges.importers.drafting.scales import Span, find_span
from judges.importers.drafting.survey import Column
from judges.importers.drafting.verdicts import GOOD, merit_of_name
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.spellings import read_boolean
from judges.scales import BooleanScale, LabelScale, NumberScale, Scale

ANSWERS = {"pass", "passed", "fail", "failed", "invented", "unsure"}


def pair_labels(sheet: Worksheet, dimensions: Sequence[str]) -> dict[str, list[Column]]:
    """Give each dimension's columns of labels: one, or one for each rater."""
    paired: dict[str, list[Column]] = {name: [] for name in dimensions}
    said = {column: name for name, column in sheet.maps.items() if name.startswith(LABELS) and column}
    for column in [sheet.column(name) for name, role in sheet.roles.items() if role == LABEL]:
        about = names.subject(column.name)
        if column.name in said:
            found = [names.slug(said[column.name].removeprefix(LABELS).partition("@")[0], "score")]
        else:
            found = [name for name in dimensions if about and about == names.subject(name)]
            found = found or [name for name in dimensions if about & names.subject(name)]
        is_said = sheet.choices.roles.get(column.name) == LABEL
        if not found and len(dimensions) == 1 and (is_said or not (about and names.subject(dimensions[0]))):
            found = list(dimensions)
        if len(found) == 1 and found[0] in paired:
            paired[found[0]].append(column)
        elif dimensions:
            _ask_what_it_labels(sheet, column, dimensions)
    return {name: columns for name, columns in paired.items() if columns}


def peoples_scales(
    sheet: Worksheet, paired: Mapping[str, list[Column]], scales: Mapping[str, Scale]
) -> dict[str, Scale]:
    """Give people's scale for each dimension on which it is not the judge's."""
    found = {name: _own_scale(sheet, name, columns, scales[name]) for name, columns in paired.items()}
    return {name: scale for name, scale in found.items() if scale}


def _ask_what_it_labels(sheet: Worksheet, column: Column, dimensions: Sequence[str]) -> None:
    sheet.leave_out(column.name, "people's labels, but of no known score")
    answers = [("None: leave it out", Choices(roles={column.name: IGNORE}))]
    answers += ((repr(name), Choices(roles={column.name: f"{LABELS}{name}"})) for name in dimensions)
    question = f"Which of the judge's scores do people's labels in {column.name!r} answer?"
    sheet.ask(f"labels:{column.name}", question, answers, f"--map labels.NAME={column.name}")


def _own_scale(sheet: Worksheet, name: str, columns: list[Column], judges: Scale) -> Scale | None:
    chosen, label = chosen_for(name, sheet.choices.people), columns[0].name
    values = sum((column.values for column in columns), Counter[str]())
    answered = sum(times for text, times in values.items() if text.casefold() in ANSWERS)
    span = find_span(values, chosen.scale)
    if not span or (
        chosen == ScoreChoices() and (answered > 0.9 * values.total() or _is_the_judges(span, label, judges))
    ):
        return None
    scale, support = orient(span, Evidence(label, columns[0].sample), chosen)
    if not support:
        answers = [
            (text, Choices(people={name: ScoreChoices(good=good)})) for text, good in plausible_ends(scale, label)
        ]
        if isinstance(judges, NumberScale) and all(is_on(text, judges) for text in values):
            same = ScoreChoices(scale=f"{judges.min:g}..{judges.max:g}", good=good_end(judges), pass_mark=judges.mark)
            answers.append(("They used the judge's scale", Choices(people={name: same})))
        sheet.ask(
            f"people:{name}", f"People's labels in {label!r} are not on the judge's scale. Which are good?", answers
        )
    return _as_spelt(scale, values) if isinstance(scale, BooleanScale) else scale


def _is_the_judges(span: Span, label: str, judges: Scale) -> bool:
    if isinstance(judges, LabelScale):
        return span.type == "label" and all(is_on(text, judges) for text in span.labels)
    ends = (judges.min, judges.max) if isinstance(judges, NumberScale) else (0, 1)
    merit = merit_of_name(label)  # `human_ok` runs against `hallucinated`.
    runs_alike = merit is None or (merit == GOOD) == (good_end(judges)[0] in ("high", "true"))
    is_flag = isinstance(judges, BooleanScale)
    return span.type == ("boolean" if is_flag else "number") and (span.low, span.high) == ends and runs_alike


def _as_spelt(scale: BooleanScale, values: Counter[str]) -> LabelScale:
    """Spell out a boolean scale as labels, which is how `import-labels` is told of one."""
    flags = {text.casefold(): read_boolean(text) for text in values if isinstance(read_boolean(text), bool)}
    flags |= {str(flag).lower(): flag for flag in (True, False) if flag not in flags.values()}
    return LabelScale(type="label", labels=list(flags), passing=[t for t in flags if flags[t] == scale.passing])
