"""What a person has said about a file, and the doubts that they are asked to settle."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from core.errors import Refusal
from core.validation import Name, Slug, Strict
from judges.importers.spellings import Decimal, Order

EVERY = ""  # In place of a name: every dimension, or every judge.
IGNORE, SCORE, LABEL, RATER = "ignore", "score", "label", "rater"
LABELS = "labels."
ROLES = {
    IGNORE: "Leave out",
    SCORE: "The judge's score",
    "critique": "The judge's critique",
    "model": "The judge's model",
    "input": "The request",
    "output": "The response",
    "grounding": "What the judge checks against",
    "context": "Earlier context",
    LABEL: "People's label",
    RATER: "Who labelled it",
    "note": "The labeller's note",
    "id": "Id",
    "producer": "The model that responded",
    "at": "Time",
    "group": "Group, such as a conversation",
    "url": "Link to the response",
    "error": "The judge's error",
    "mode": "Mode",
    "tag": "Tag",
}
NAMED = re.compile(r"([\w.-]+)=(.*)", re.DOTALL)
RANGE = re.compile(r"(-?\d+(?:\.\d+)?) ?(?:\.\.|-|to) ?(-?\d+(?:\.\d+)?)")


class ScoreChoices(Strict):
    question: str | None = None
    scale: str | None = None  # Such as "1..5", or "boolean" or "labels".
    good: list[str] | None = None  # ["high"] or ["low"], ["true"] or ["false"], or the labels that pass.
    pass_mark: float | None = None


class JudgeChoices(Strict):
    name: Slug | None = None
    model: Name | None = None
    prompt: str | None = None


class Choices(Strict):
    """Whatever is here is settled. Everything else is read from the file."""

    roles: dict[str, str] = {}  # By column.
    maps: dict[str, str] = {}  # By field, as `--map` gives them. An empty column says that the file has none.
    scores: dict[str, ScoreChoices] = {}  # By dimension.
    people: dict[str, ScoreChoices] = {}  # The scale of people's labels, by dimension.
    judges: dict[str, JudgeChoices] = {}  # By `Judge.key`.
    model: Name | None = None
    prompt: str | None = None
    rubric: Slug | None = None
    surface: Slug | None = None
    grounding: str | None = None
    mode: Literal["live", "test", "probe", "replay"] | None = None
    url: str | None = None
    dates: Order | None = None
    decimal: Decimal | None = None

    def merged(self, other: "Choices") -> "Choices":
        """Return these choices with `other` on top."""
        return Choices.model_validate(_merged(*(one.model_dump(exclude_defaults=True) for one in (self, other))))

    def options(self) -> list[str]:
        """Spell the choices as options of `init`."""
        pairs: list[tuple[str, Any]] = [("--map", f"{name}={column}") for name, column in self.maps.items()]
        for column, role in self.roles.items():
            plain = {IGNORE: "--ignore", SCORE: "--score", LABEL: "--label"}
            pairs.append((plain[role], column) if role in plain else ("--map", f"{role}={column}"))
        for prefix, chosen in (("--", self.scores), ("--label-", self.people)):
            for name, one in chosen.items():
                for key, value in one.model_dump(exclude_none=True).items():
                    text = ",".join(value) if key == "good" else f"{value:g}" if key == "pass_mark" else value
                    pairs.append((prefix + key.replace("_", "-"), f"{name}={text}" if name else text))
        pairs += (("--judge", one.name) for key, one in self.judges.items() if key == "judge")
        single = ("rubric", "surface", "model", "mode", "url", "dates", "decimal")
        pairs += ((f"--{key}", getattr(self, key)) for key in single)
        return [word for pair in pairs if pair[1] is not None for word in pair]


@dataclass(frozen=True)
class Answer:
    text: str
    choices: Choices

    @property
    def options(self) -> list[str]:
        return self.choices.options()


@dataclass(frozen=True)
class Doubt:
    """A question that the file leaves open. The first answer is the one that the reading has taken meanwhile."""

    key: str
    question: str
    answers: list[Answer] = field(default_factory=list)
    hint: str = ""  # The options for an answer that is not listed.


def chosen_for(name: str, chosen: dict[str, ScoreChoices]) -> ScoreChoices:
    """Give what was said of one dimension, on top of what was said of all."""
    general, own = (chosen.get(key, ScoreChoices()) for key in (EVERY, name))
    return general.model_copy(update=own.model_dump(exclude_none=True))


def parse_score_options(**options: list[str] | None) -> dict[str, dict[str, Any]]:
    """Gather options of the form `[NAME=]VALUE` by dimension. Each keyword is a field of `ScoreChoices`."""
    said: dict[str, dict[str, Any]] = {}
    for key, given in options.items():
        for option in given or ():
            name, value = found.groups() if (found := NAMED.fullmatch(option)) else (EVERY, option)
            said.setdefault(name, {})[key] = [word.strip() for word in value.split(",")] if key == "good" else value
    return said


def parse_range(text: str) -> tuple[float, float]:
    found = RANGE.fullmatch(text.strip())
    if not found or not -1e15 <= float(found[1]) < float(found[2]) <= 1e15:
        raise Refusal("invalid_choice", f"A scale is two rising numbers such as 1..5, boolean or labels, not {text!r}.")
    return float(found[1]), float(found[2])


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    return under | {
        key: _merged(under.get(key, {}), value) if isinstance(value, dict) else value for key, value in over.items()
    }
