"""Finding the columns that hold the exchange that was judged, and the judge's critique of it."""

import re
from collections import defaultdict

from judges.importers.drafting import kinds, names
from judges.importers.drafting.choices import Choices
from judges.importers.drafting.survey import Column, is_within
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.joining import JOINED
from judges.importers.options import PARTS
from judges.importers.rows import loosely

STATES_A_SCORE = re.compile(r"\[\[\w[\w.]*\]\]|\[result\]|\b(score|rating|verdict|grade)\W{0,3}[:=]", re.IGNORECASE)
NO_RESPONSE = "--map output=COLUMN, --join FILE or --url TEMPLATE"


def find_named_texts(sheet: Worksheet) -> None:
    """Take the columns whose names and values agree on what they are."""
    for part in PARTS[:-1]:
        own = [loosely(name) for name in (part, f"{JOINED}.{part}", f"{JOINED}.attributes.{part}.value")]
        may_be_empty = part == "output" and (sheet.survey.from_a_tool or sheet.survey.rows == 1)
        _take(sheet, part, [c for c in _texts(sheet) if loosely(c.name) in own and (c.filled or may_be_empty)][:1])
    if sheet.survey.from_a_tool and not any(name.startswith(JOINED) for name in sheet.survey.columns):
        return
    _take(sheet, "input", _named(sheet, names.INPUT))
    _take(sheet, "output", _without_references(sheet, _named(sheet, names.OUTPUT)))
    _take(sheet, "context", _named(sheet, names.HISTORY)[:1])
    retrieved = [column for column in _texts(sheet) if names.RETRIEVED.search(names.spaced(column.name))]
    _take(sheet, "grounding", [c for c in retrieved if kinds.is_prose(c) and not _is_reference(c)][:1])


def find_other_texts(sheet: Worksheet, *, required: bool) -> None:
    """Once the scores are known, place the text that is left, and ask where a name does not say."""
    if not sheet.survey.from_a_tool:
        references = [c for c in _texts(sheet) if _is_reference(c) and c.filled and not names.ID.search(_words(c))]
        _take(sheet, "grounding", references[:1])
    prose = _outermost([c for c in _texts(sheet) if kinds.is_prose(c) and not sheet.survey.from_a_tool])
    prose.sort(key=lambda column: bool(column.objects))
    asking = [column for column in prose if kinds.mostly(column, lambda text: text.endswith(("?", "\uff1f")), 0.5)]
    if required and not (sheet.maps.get("output") or sheet.maps.get("url") or sheet.choices.url):
        answers = sorted(prose, key=lambda column: column in asking)
        _ask(sheet, "output", answers, hint=NO_RESPONSE)
    unplaced = [column for column in prose if column.name not in sheet.roles and not column.objects]
    if required and unplaced and "input" not in sheet.maps and not sheet.survey.suggested:
        _ask(sheet, "input", sorted(unplaced, key=lambda column: column not in asking))


def is_critique(column: Column) -> bool:
    """Say whether a column holds a judge's own words. Shown as part of the response, they would unblind reviewers."""
    words = _words(column)
    if names.PEOPLE.search(words) or kinds.is_numeric(column) or kinds.is_graded(column) or not column.filled:
        return False
    judges_reply = names.JUDGE.search(words) and names.OUTPUT.search(words) and kinds.is_prose(column)
    return bool(names.CRITIQUE.search(words) or judges_reply) or (
        not names.INPUT.search(words) and not column.objects and kinds.mostly(column, STATES_A_SCORE.search, 0.6)
    )


def _words(column: Column) -> str:
    return names.spaced(column.name)


def _texts(sheet: Worksheet) -> list[Column]:
    """List the free columns that could be part of the exchange: not the judge's words, nor what holds its score."""
    free = [column for column in sheet.free() if not column.is_item]
    scores = [
        c.name for c in free if names.SCORED.search(names.spaced(c.name.rpartition(".")[2])) and kinds.is_graded(c)
    ]
    holders = {name.rpartition(".")[0] for name in scores}
    return [c for c in free if c.name not in holders and not is_critique(c) and not names.JUDGE.search(_words(c))]


def _named(sheet: Worksheet, pattern: re.Pattern[str]) -> list[Column]:
    """The columns named for a part. Where some hold what such a part would, only those."""
    named = [c for c in _texts(sheet) if pattern.search(_words(c)) and c.filled and not _is_reference(c)]
    named = [c for c in named if not (names.NOT_THE_EXCHANGE.search(_words(c)) and pattern is names.INPUT)]
    named = _outermost([c for c in named if not (names.PEOPLE.search(_words(c)) and kinds.is_graded(c))])
    measures = [c for c in named if kinds.is_numeric(c) and not pattern.fullmatch(_words(c))]
    named = [column for column in named if column not in measures]
    return [c for c in named if c.varies and not kinds.is_graded(c)] or named


def _is_reference(column: Column) -> bool:
    words = _words(column)
    last_is_role = names.REFERENCE.fullmatch(words.rpartition(" ")[2])
    graded = kinds.is_boolean(column) or kinds.holds_verdict_words(column)
    return bool(names.REFERENCE.search(words) and (last_is_role or names.OUTPUT.search(words)) and not graded)


def _without_references(sheet: Worksheet, outputs: list[Column]) -> list[Column]:
    """Of `answer` and `response`, the one that stays the same whenever the question does is the reference."""
    if len(outputs) < 2 or not (asked := sheet.field_column("input")):
        return sorted(outputs, key=lambda column: loosely(column.name) == "answer")

    def follows_the_input(column: Column) -> bool:
        texts = defaultdict(set)
        for row, question in asked.sample.items():
            texts[question].add(column.sample.get(row))
        return all(len(same) == 1 for same in texts.values())

    varying = [column for column in outputs if not follows_the_input(column)]
    if varying and (fixed := [column for column in outputs if column not in varying]):
        has_retrieved = any(names.RETRIEVED.search(_words(c)) and kinds.is_prose(c) for c in _texts(sheet))
        _take(sheet, "grounding", [] if has_retrieved else fixed[:1])
    return sorted(varying or outputs, key=lambda column: loosely(column.name) == "answer")


def _outermost(columns: list[Column]) -> list[Column]:
    outer = {column.name for column in columns}
    return [column for column in columns if not is_within(column.name, outer)]


def _take(sheet: Worksheet, part: str, columns: list[Column]) -> None:
    if part in sheet.maps or not columns:
        return
    if len(columns) > 1:
        _ask(sheet, part, columns)
    else:
        sheet.take(part, columns[0].name)


def _ask(sheet: Worksheet, part: str, columns: list[Column], hint: str = "") -> None:
    answers = [(column.described, Choices(maps={part: column.name})) for column in columns]
    if part == "input":
        answers.append(("None does", Choices(maps={part: ""})))
    asked = "the response that was judged" if part == "output" else "the request that the response answers"
    question = f"Which column holds {asked}?" if columns else "No column holds the response. Where can it be read?"
    sheet.ask(part, question, answers, hint or f"--map {part}=COLUMN")
    if columns:
        sheet.take(part, columns[0].name)
