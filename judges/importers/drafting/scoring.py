"""Finding the columns that hold a judge's scores, and those that hold people's labels."""

import shlex
from collections.abc import Sequence

from judges.contracts.schema import Dimension
from judges.importers.drafting import kinds, names
from judges.importers.drafting.choices import IGNORE, LABEL, LABELS, RATER, SCORE, Choices
from judges.importers.drafting.direction import parted_by
from judges.importers.drafting.scales import find_span
from judges.importers.drafting.survey import Column
from judges.importers.drafting.texts import is_critique
from judges.importers.drafting.verdicts import merit_of_name, passes_in
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.rows import loosely
from judges.importers.tools.results import HUMAN, SCORES

NAME_A_SCORE = "--map scores.NAME=COLUMN"
SCORE_OR_LABEL = "--score COLUMN, --label COLUMN or --ignore COLUMN, for each"


def candidates(sheet: Worksheet) -> list[Column]:
    """List the free columns that nothing rules out as a verdict."""
    free = (column for column in sheet.free() if not (column.is_item or is_critique(column)))
    return [c for c in free if not kinds.why_never_a_score(c, sheet.survey.rows) and find_span(c.values)]


def find_people(sheet: Worksheet) -> None:
    """Give the role of label to people's columns. In a tool's results they are overrides, which are a biased sample."""
    if sheet.survey.from_a_tool or any(name.startswith(LABELS) for name in sheet.choices.maps):
        return
    suggested = {column for name, column in sheet.survey.suggested.items() if name.startswith(LABELS)}
    for column in sheet.free():
        words = names.spaced(column.name)
        is_named = names.PEOPLE.search(words) or column.name.startswith((HUMAN, LABELS))
        if column.name in suggested or (is_named and _could_be_labels(sheet, column)):
            sheet.roles[column.name] = LABEL


def find_only_labels(sheet: Worksheet, dimensions: Sequence[Dimension]) -> None:
    """In a file of labels alone, a column that is named like a dimension is people's, and so is the only likely one."""
    asked = {loosely(dimension.name) for dimension in dimensions}
    if LABEL not in sheet.roles.values():
        likely = [column for column in candidates(sheet) if kinds.is_graded(column)]
        named = [column for column in sheet.free() if loosely(column.name) in asked]
        for column in named or likely[:1]:
            sheet.roles[column.name] = LABEL
        if not named and len(likely) != 1:
            answers = [(column.described, Choices(roles={column.name: LABEL})) for column in likely]
            sheet.ask("labels", "Which column holds people's labels?", answers)
    if "note" not in sheet.maps and (
        notes := [c for c in sheet.free() if loosely(c.name) in ("note", "notes", "comment")]
    ):
        sheet.take("note", notes[0].name)


def find_scores(sheet: Worksheet) -> None:
    """Give the role of score to the judge's columns, asking where the file leaves more than one reading."""
    if any(name.startswith(SCORES) and column for name, column in sheet.maps.items()):
        return
    if declared := _declared(sheet):
        sheet.roles |= dict.fromkeys((column.name for column in declared), SCORE)
    elif not sheet.survey.from_a_tool:
        _guess_scores(sheet)
    if SCORE not in sheet.roles.values():
        near_misses = [
            c for c in sheet.free() if find_span(c.values) and (_is_named_as_a_verdict(c) or c in candidates(sheet))
        ]
        answers = [(column.described, Choices(roles={column.name: SCORE})) for column in near_misses]
        sheet.ask("scores", "No column looks like a judge's scores. Which holds them?", answers, NAME_A_SCORE)


def ask_about_metrics(sheet: Worksheet) -> None:
    """Ask about a column that tells apart the rows of one response. Under it, one score may be several metrics'."""
    scores = [column for column, role in sheet.roles.items() if role == SCORE]
    if len(scores) != 1 or sheet.survey.sparse or not sheet.maps.get("output"):
        return
    told_by = [one for name in ("input", "output", "model", "producer", RATER) if (one := sheet.field_column(name))]
    responses = {row: tuple(one.sample.get(row) for one in told_by) for row in sheet.column(scores[0]).sample}
    if not responses or len(set(responses.values())) > 0.6 * len(responses):
        return
    for column in sheet.free():
        apart = {(response, column.sample.get(row)) for row, response in responses.items()}
        few = 2 * len(set(column.sample.values())) <= len(responses)
        if few and len(apart) >= 0.9 * len(responses) and kinds.names_models(column) and not column.is_item:
            question = f"A response has a row for each {column.described}. Is that the name of a metric?"
            answers = [("No: the same question was asked again", Choices(roles={column.name: IGNORE}))]
            pivot = shlex.join(["--pivot", f"{column.name}={scores[0]}"])
            sheet.ask("pivot", question, answers, f"{pivot}, if it is")
            return


def companion(sheet: Worksheet, score: Column, columns: Sequence[Column]) -> Column | None:
    """Find the column about the same thing as a score: `clarity_reason` for `clarity`, or `reason` for a lone score."""
    alone = list(sheet.roles.values()).count(SCORE) <= 1
    about = [column for column in columns if names.subject(column.name) == names.subject(score.name)]
    return next(iter(about or [column for column in columns if alone and not names.subject(column.name)]), None)


def outcome_of(score: Column, columns: Sequence[Column], *, alone: bool) -> Column | None:
    """Find the column in which the file says whether a number passed."""
    if not kinds.is_numeric(score) or kinds.is_boolean(score):
        return None
    about = (names.subject(score.name), *[frozenset[str]()] * alone)
    for column in (column for column in columns if column is not score and names.subject(column.name) in about):
        passes = passes_in(column.name, column.sample)
        if passes and (len(set(passes.values())) == 1 or parted_by(score.sample, passes) is not None):
            return column
    return None


def model_in(column: Column) -> str | None:
    """Give the model that a column is named after, as in `gpt-4o` or `claude_score`."""
    model = names.SUFFIX.sub("", column.name)
    is_model = names.A_MODEL.search(model.casefold()) and merit_of_name(model) is None and not column.asked
    return model if is_model and not column.name.startswith(SCORES) else None


def _could_be_labels(sheet: Worksheet, column: Column) -> bool:
    """People may well pass every row. A gold `yes` that the response often repeats is an answer, not a label."""
    why_not = kinds.why_never_a_score(column, sheet.survey.rows)
    known = kinds.is_graded(column) or kinds.is_numeric(column) or names.LABEL.search(names.spaced(column.name))
    if why_not not in ("", kinds.CONSTANT) or not known or column.is_item:
        return False
    output = sheet.field_column("output")
    echoed = (
        sum(output.sample.get(row, "").casefold() == text.casefold() for row, text in column.sample.items())
        if output
        else 0
    )
    return echoed < len(column.sample) / 3


def _declared(sheet: Worksheet) -> list[Column]:
    """The columns that the file itself calls scores. Those that a model graded, if any, outrank those that code did."""
    suggested = {column for name, column in sheet.survey.suggested.items() if name.startswith(SCORES)}
    named = [c for c in sheet.free() if (c.name in suggested if suggested else c.name.startswith(SCORES))]
    scaled = [c for c in named if c.values and find_span(c.values) and not c.is_item and not is_critique(c)]
    scaled = [c for c in scaled if kinds.is_boolean(c) or kinds.measure(c) not in kinds.SPENT]
    graded = [column for column in scaled if not column.by_code]
    for column in scaled if graded else []:
        if column.by_code:
            sheet.leave_out(column.name, "checked by code, not by a judge")
    return graded or scaled


def _guess_scores(sheet: Worksheet) -> None:
    said = [sheet.column(column) for column, role in sheet.roles.items() if role == SCORE]
    possible = [column for column in candidates(sheet) if not _is_computed(column)]
    sure = [column for column in possible if _is_named_as_a_verdict(column) or kinds.holds_verdict_words(column)]
    reasons = [column for column in sheet.free() if is_critique(column)]
    explained = {names.subject(column.name) for column in reasons} - {frozenset()}
    sure += (column for column in possible if column not in sure and names.subject(column.name) in explained)
    if any(map(model_in, sure)):  # A judge that only ever says one thing is still one of them.
        sure += (c for c in sheet.free() if c not in possible and model_in(c) and not c.varies and kinds.is_graded(c))
    numbers = [column for column in (*said, *sure) if kinds.is_numeric(column) and not kinds.is_boolean(column)]
    outcomes = {outcome_of(score, sure, alone=len(numbers) == 1) for score in numbers}
    sure = [column for column in sure if column not in outcomes]
    unsure = [column for column in possible if column not in (*sure, *outcomes) and kinds.is_graded(column)]
    _ask_about_bare_labels(sheet, sure, unsure, has_others=bool(said))
    for column in [c for c in sure if _is_end_users(c)] if said or len(sure) > 1 else []:
        sure.remove(column)
        sheet.leave_out(column.name, "may be end users' own feedback")
        _ask_who_gave(sheet, column, [IGNORE, LABEL, SCORE])
    if sheet.maps.get(RATER) and LABEL not in sheet.roles.values():  # Then what did the rater label?
        for column in [c for c in sure if not (model_in(c) or names.JUDGE.search(names.spaced(c.name)))]:
            _ask_who_gave(sheet, column, [SCORE, LABEL])
    sheet.roles |= dict.fromkeys((column.name for column in sure), SCORE)
    if not (sure or said):
        _ask_which(sheet, unsure)
    elif len(sure) > 1 and not all(map(model_in, sure)) and not all(map(_names_its_question, sure)):
        _ask_which(sheet, sure)
    spans = [find_span(column.values) for column in (*said, *sure)]
    if alike := [column for column in unsure if column.name not in sheet.roles and find_span(column.values) in spans]:
        _ask_if_also(sheet, alike)


def _is_named_as_a_verdict(column: Column) -> bool:
    words = names.spaced(column.name)
    if not kinds.is_numeric(column) and is_critique(column):
        return False
    if model_in(column) or names.SCORED.search(words):
        return True
    return merit_of_name(column.name) is not None and kinds.is_graded(column)


def _names_its_question(column: Column) -> bool:
    return bool(names.subject(column.name)) and not model_in(column)


def _is_end_users(column: Column) -> bool:
    return bool(names.END_USERS.search(names.spaced(column.name))) and not names.subject(column.name)


def _is_computed(column: Column) -> bool:
    words = names.spaced(column.name)
    return bool(names.COMPUTED.search(words) or names.CERTAINTY.search(words))


def _ask_about_bare_labels(sheet: Worksheet, sure: list[Column], unsure: list[Column], *, has_others: bool) -> None:
    """Beside a score, a column called just `label` may be people's, or the judge's own."""
    for columns in (sure, unsure):
        for column in [c for c in columns if names.LABEL.fullmatch(names.spaced(c.name))]:
            if has_others or len(sure + unsure) > 1:
                columns.remove(column)
                sheet.roles[column.name] = LABEL
                _ask_who_gave(sheet, column, [LABEL, SCORE])


def _ask_who_gave(sheet: Worksheet, column: Column, roles: list[str]) -> None:
    texts = {LABEL: "People", SCORE: "The judge", IGNORE: "Neither: leave it out"}
    answers = [(texts[role], Choices(roles={column.name: role})) for role in dict.fromkeys([*roles, IGNORE])]
    sheet.ask(f"who:{column.name}", f"Who gave the column {column.described}?", answers)


def _ask_which(sheet: Worksheet, columns: list[Column]) -> None:
    def only(kept: list[Column], rest: str = IGNORE) -> Choices:
        return Choices(roles={column.name: SCORE if column in kept else rest for column in columns})

    sheet.roles |= dict.fromkeys((column.name for column in columns), SCORE)
    if len(columns) > 1:
        answers = [("All of them", only(columns)), *((f"Only {one.described}", only([one])) for one in columns)]
        if len(columns) == 2:
            answers += ((f"{one.name!r}, and the other holds people's labels", only([one], LABEL)) for one in columns)
        listed = ", ".join(repr(column.name) for column in columns[:12])
        sheet.ask("scores", f"Which of these hold the judge's scores: {listed}?", answers, SCORE_OR_LABEL)


def _ask_if_also(sheet: Worksheet, columns: list[Column]) -> None:
    for column in columns[:12]:
        answers = [("No", Choices(roles={column.name: IGNORE})), ("Yes", Choices(roles={column.name: SCORE}))]
        question = f"The column {column.name!r} is on the same scale as a score. Is it one of the judge's too?"
        sheet.ask(f"also:{column.name}", question, answers)
