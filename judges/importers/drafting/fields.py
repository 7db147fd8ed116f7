"""Finding the columns that say which call a row is, when it was made, and by which models."""

import re

from core.errors import Refusal
from core.prose import count, listing
from judges.importers.drafting import kinds, names
from judges.importers.drafting.choices import RATER, Choices
from judges.importers.drafting.survey import Column
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.options import DIGESTS
from judges.importers.rows import loosely
from judges.importers.spellings import Ambiguous, Dates, Order, id_spellings, read_boolean

MODES = {"live", "test", "probe", "replay"}
DIGEST = re.compile(r"[0-9a-fA-F]{64}$")
RARE = 0.01
# Fields that only a column of their very name holds, each with what its values must be like.
OWN_NAMES = {
    "mode": lambda column: kinds.mostly(column, lambda text: text.casefold() in MODES),
    "error": lambda column: not kinds.is_numeric(column),
    "absence": kinds.is_boolean,
    **dict.fromkeys(["retry_of", "quotes", "picked"], lambda column: True),
    **dict.fromkeys(DIGESTS, lambda column: kinds.mostly(column, DIGEST.match)),
    **dict.fromkeys(["tags", "checks", "probe"], lambda column: 0 < column.objects == column.filled),
}


def find_fields(sheet: Worksheet) -> None:
    by_name = {loosely(column.name): column for column in reversed(sheet.free())}
    for name, fits in OWN_NAMES.items():
        if name not in sheet.maps and (column := by_name.get(loosely(name))) and fits(column):
            sheet.take(name, column.name)
    for column in sheet.free():
        flags = column.name.startswith("checks.") and kinds.is_boolean(column)
        if column.name.count(".") == 1 and (flags or column.name.startswith(("tags.", "probe.pair", "probe.kind"))):
            sheet.take(column.name, column.name)
    _find_judges_model(sheet)
    _find_rater(sheet)
    _find_id(sheet)
    _find_time(sheet)
    free = _plain(sheet)
    _take_first(sheet, "group", [c for c in free if names.spaced(c.name) in names.GROUPS and c.varies])
    links = (c for c in free if re.fullmatch("(trace )?(url|link)", names.spaced(c.name.removeprefix("joined."))))
    _take_first(sheet, "url", [c for c in links if kinds.mostly(c, re.compile("https?://").match)])


def find_producer(sheet: Worksheet, *, judge_is_named: bool) -> None:
    """Place a column such as `model`, which results use as often for the producer as for the judge."""
    found = [c for c in _plain(sheet) if names.MODEL.search(names.spaced(c.name)) and kinds.names_models(c)]
    found.sort(key=lambda column: loosely(column.name) != "producer")
    unsaid = [c for c in found if re.fullmatch("(model|llm|engine)( name| id)?", names.spaced(c.name))]
    if unsaid and "model" not in sheet.maps and not judge_is_named:
        column = unsaid[0]
        has_producer = sheet.maps.get("producer") or loosely(found[0].name) == "producer"
        if sheet.choices.model:
            is_judges = set(column.sample.values()) == {sheet.choices.model}
        elif not (is_judges := bool(has_producer or sheet.maps.get("mode") or sheet.maps.get("fingerprint"))):
            _ask_whose_model(sheet, column)
        if is_judges:
            sheet.take("model", column.name)
            found.remove(column)
    _take_first(sheet, "producer", found)


def _ask_whose_model(sheet: Worksheet, column: Column) -> None:
    seen = listing([repr(model) for model in dict.fromkeys(column.sample.values())][:3])
    answers = [
        ("The model that wrote the response", Choices(maps={"producer": column.name})),
        ("The judge's model", Choices(maps={"model": column.name})),
    ]
    sheet.ask("model", f"Whose model is in the column {column.name!r}, which holds {seen}?", answers)


def _plain(sheet: Worksheet) -> list[Column]:
    """The free columns of the file itself that hold one value each."""
    return [c for c in sheet.free() if c.filled and not (c.objects or c.lists or c.is_item)]


def _take_first(sheet: Worksheet, name: str, columns: list[Column]) -> None:
    if columns and name not in sheet.maps:
        sheet.take(name, columns[0].name)


def _find_judges_model(sheet: Worksheet) -> None:
    def is_judges(column: Column) -> bool:
        words = names.spaced(column.name)
        holds_models = kinds.mostly(column, lambda text: names.A_MODEL.search(text.casefold()))
        if names.BY_A_JUDGE.fullmatch(words):
            return holds_models
        if not kinds.names_models(column) or not (names.JUDGE.search(words) or words == "annotator"):
            return False
        says_model = names.MODEL.search(words) or re.fullmatch("model (of )?(judge|grader|evaluator)", words)
        return bool(says_model or (holds_models and not names.subject(re.sub(r"\b(name|id)\b", "", words))))

    found = [column for column in sheet.free() if is_judges(column)]
    if not sheet.survey.from_a_tool:
        _take_first(sheet, "model", found)


def _find_rater(sheet: Worksheet) -> None:
    named = (c for c in _plain(sheet) if all(word.search(names.spaced(c.name)) for word in (names.WHO, names.PEOPLE)))
    _take_first(sheet, RATER, list(filter(kinds.could_be_users, named)))


def _find_id(sheet: Worksheet) -> None:
    """An id that is rounded, or shared by different rows, would cost rows. Ids are then made from their content."""
    named = {names.spaced(column.name): column for column in reversed(_plain(sheet))}
    for column in [named[name] for name in names.OWN_IDS if name in named] if "id" not in sheet.maps else []:
        try:
            for text in column.sample.values():
                id_spellings(text)
        except Refusal as rounded:
            sheet.leave_out(column.name, "rounded by a spreadsheet")
            sheet.notes.append(f"{rounded.cause} Until then, rows are told apart by their content.")
            continue
        if column.filled < (1 - RARE) * sheet.survey.rows:
            sheet.leave_out(column.name, "an id that some rows lack")
        elif column.clashes <= RARE * column.filled or _is_once_for_each(sheet, column):
            return sheet.take("id", column.name)
        else:
            sheet.notes.append(f"{column.name!r} is no id here: {count(column.clashes, 'row')} repeat another's.")
            _take_first(sheet, "group", [column] if column.varies else [])
    return None


def _is_once_for_each(sheet: Worksheet, ids: Column) -> bool:
    """A file with a row for each judge, or for each rater, repeats an id once for each."""
    who = [column for name in ("model", RATER) if (column := sheet.field_column(name)) and column.varies]
    rows = {(id, *(column.sample.get(row) for column in who)) for row, id in ids.sample.items()}
    return bool(who) and len(rows) == len(ids.sample)


def _find_time(sheet: Worksheet) -> None:
    named = [c for c in _plain(sheet) if names.MOMENT.search(names.spaced(c.name)) and "." not in c.name]
    raters = sheet.field_column(RATER)
    # Beside several raters, a time that does not say otherwise is a rating's, and would split one call into several.
    named = [c for c in named if loosely(c.name) == "at" or not (raters and raters.varies)]
    dated = [column for column in named if _holds_dates(column)]
    _take_first(sheet, "at", sorted(dated, key=lambda column: loosely(column.name) != "at"))
    if (column := sheet.field_column("at")) and not sheet.choices.dates:
        try:
            _read_dates(column, None)
        except Ambiguous as doubt:
            answers = [("Day first", Choices(dates="dmy")), ("Month first", Choices(dates="mdy"))]
            sheet.ask("dates", f"In the column {column.name!r}, {doubt.cause} Which is it?", answers)


def _holds_dates(column: Column) -> bool:
    if any(isinstance(read_boolean(text), bool) for text in column.values):
        return False
    return any(_read_dates(column, order) >= (1 - RARE) * len(column.sample) > 0 for order in ("dmy", "mdy"))


def _read_dates(column: Column, order: Order | None) -> int:
    """Count the sample's values that are dates of this century."""
    dates, read = Dates(column.sample.values, order), 0
    for text in column.sample.values():
        try:
            read += 2000 <= dates.read(text).year <= 2100
        except Ambiguous:
            raise
        except Refusal:
            continue
    return read
