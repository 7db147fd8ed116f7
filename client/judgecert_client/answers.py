"""Finding a judge's answer in a model's text. A text that leaves doubt about its verdict has none."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from judgecert_client.contracts import Cell
from judgecert_client.loose_json import object_at

THOUGHT = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
OPENING = re.compile(rf"[<◁\[]{THOUGHT}[>▷\]]|<\|channel\|?>|<\|begin_of_thought\|>", re.IGNORECASE)
CLOSING = rf"[<◁\[]/{THOUGHT}[>▷\]]|<\|channel\|>final.{{0,40}}?<\|message\|>|<channel\|>|<\|end_of_thought\|>"
OBJECT = re.compile(r"""\{(?=\s*(?:["']|//|\w+\s*:))""")
LANDMARK = re.compile(rf"(?P<closing>{CLOSING})|{OBJECT.pattern}", re.IGNORECASE)
ANSWERS_KEY = re.compile(r"""["'](?:scores|critique|quotes)["']\s*:""", re.IGNORECASE)
WRAPPING = re.compile(r"```|</[\w:]+>|<\|\w+\|>|\A\s*[\]}]")
SECOND_THOUGHTS = re.compile(
    r"\{|\b(?:wait|hm+|oops|actually|but|however|although|instead|hold on|scratch that|on reflection|second thoughts?"
    r"|let me (?!know)|re-?(?:consider|check|read|think|vis)\w*|correction|mistake|draft|fails?|false"
    r"|wrong|incorrect|unsupported)\b|\Ano\b|[^\W\x00-\x7f]",  # The last is a letter of another language.
    re.IGNORECASE,
)
SENTENCE_END = re.compile(r"""[.!?]["')*_]*\Z""")
SCORE_KEYS = ("score", "value", "verdict", "rating", "label", "answer", "result")
REASON_KEYS = ("critique", "reason", "reasoning", "explanation", "rationale", "justification", "comment")
MOST_BROKEN = 100  # Each costs a pass over the rest of the text.


class Unreadable(ValueError):
    """The text holds no verdict that can be trusted. The message says why."""


class Answer(NamedTuple):
    scores: dict[str, Any]
    critique: str | None
    quotes: list[str] | None


class Speech(NamedTuple):
    """What a model said after its reasoning."""

    objects: list[tuple[dict[str, Any], slice]]
    prose: str  # All that lies outside them.


def read_answer(cell: Cell, text: str, shown: str) -> Answer:
    """Return the one answer in `text`, or raise Unreadable. `shown` is the material that the model was given."""
    speech = _after_reasoning(text)
    if OPENING.search(speech.prose):
        raise Unreadable("its reasoning never ends")
    if ANSWERS_KEY.search(speech.prose):
        raise Unreadable("its JSON is broken")
    found = [(answer, span) for fields, span in speech.objects if (answer := _answer(cell, fields))]
    if not found:
        raise Unreadable("it holds no scores")
    # A response can carry a passing verdict on itself, for the judge to repeat.
    material = _letters(shown)
    found = [(one, span) for one, span in found if cell.flagged(one.scores) or _letters(text[span]) not in material]
    if not found:
        raise Unreadable("it only repeats scores from the material")
    answer, span = found[-1]
    if any(other.scores != answer.scores for other, _ in found):
        raise Unreadable("it holds two sets of scores that differ")
    if not cell.flagged(answer.scores):
        _require_final(text[span], text[span.stop :], speech.prose)
    return next((other for other, _ in reversed(found) if other.critique), answer)


def _require_final(written: str, afterword: str, prose: str) -> None:
    """Refuse a pass that may be part of something broken, or a draft that the model went on to doubt."""
    if OBJECT.search(prose):
        raise Unreadable("its scores stand beside broken JSON")
    afterword = WRAPPING.sub("", afterword).strip()
    is_sketch = "critique" not in written.casefold()
    if afterword and (is_sketch or SECOND_THOUGHTS.search(afterword) or not SENTENCE_END.search(afterword)):
        raise Unreadable("it goes on after its scores, so they may be a draft")


def _after_reasoning(text: str) -> Speech:
    """Split up what follows the last end of reasoning. Many chat templates write the opening tag themselves."""
    objects: list[tuple[dict[str, Any], slice]] = []
    prose, position, broken = "", 0, 0
    while mark := LANDMARK.search(text, position):
        if mark["closing"]:
            objects, prose, position = [], "", mark.end()
        elif read := object_at(text, mark.start()):  # A tag inside one is only quoted.
            objects.append((read[0], slice(mark.start(), read[1])))
            prose, position = prose + text[position : mark.start()], read[1]
        elif (broken := broken + 1) > MOST_BROKEN:
            raise Unreadable("its JSON is broken")
        else:
            prose, position = prose + text[position : mark.end()], mark.end()
    return Speech(objects, prose + text[position:])


def _answer(cell: Cell, fields: Mapping[str, Any]) -> Answer | None:
    names = {dimension.name.casefold(): dimension.name for dimension in cell.dimensions}
    match fields:
        case {"scores": dict(given)}:
            pass
        case {"scores": list(rows)} if all(isinstance(row, dict) for row in rows):
            given = {str(row.get("name", row.get("dimension"))).casefold(): row for row in rows}
            if len(given) < len(rows):
                raise Unreadable("its scores lack names of their own")
        case {"critique": _} if "scores" not in fields and names.keys() & fields.keys():
            given = {name: fields[name] for name in names if name in fields}
        case _:
            return None
    scores = {names.get(name) or name: _score(value) for name, value in given.items()}
    reasons = [one.get(key) for one in given.values() if isinstance(one, dict) for key in REASON_KEYS]
    critique = "\n".join(_texts(fields.get("critique"))) or "\n".join(_texts(reasons))
    return Answer(scores, critique or None, list(_texts(fields.get("quotes"))) or None)


def _score(value: Any) -> Any:
    """Take a score out of the object that holds it with its reason. One that is not plain stays, and is unscored."""
    stated = [value[key] for key in SCORE_KEYS if key in value] if isinstance(value, dict) else []
    return stated[0] if stated and all(one == stated[0] for one in stated) else value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def _letters(text: str) -> str:
    """Reduce a text to what any way of quoting it keeps."""
    return re.sub(r"\\+(?:u[0-9a-f]{4}|[nrt])|[^a-z0-9]", "", text.casefold())
