"""A reading under way: which columns are spoken for, and what has come up so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from core.errors import Refusal
from core.prose import near
from judges.importers.columns import find_column
from judges.importers.drafting import names
from judges.importers.drafting.choices import IGNORE, LABEL, LABELS, RATER, SCORE, Answer, Choices, Doubt
from judges.importers.drafting.survey import Column, Survey, is_within
from judges.importers.options import ON_REQUEST, SELF_MAPPING
from judges.importers.tools.results import SCORES

FIELDS = (*SELF_MAPPING, *ON_REQUEST, "probe.pair", "probe.kind", RATER, "note")
PREFIXES = (SCORES, LABELS, "tags.", "checks.", "usage.")
MOST_ANSWERS = 6


@dataclass
class Worksheet:
    survey: Survey
    choices: Choices
    maps: dict[str, str] = field(default_factory=dict)  # By field. An empty column says that the file has none.
    roles: dict[str, str] = field(default_factory=dict)  # By column.
    left_out: dict[str, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Start from what the person said, and then from what a known export says of itself."""
        columns = list(self.survey.columns)
        for name, column in self.choices.maps.items():
            self.take(_known(name, "--map names no field"), column and find_column(column, columns))
        for name, role in self.choices.roles.items():
            column = find_column(name, columns)
            role = f"tags.{names.slug(column, 'tag').replace('.', '-')}" if role == "tag" else role
            if role in (IGNORE, SCORE, LABEL):
                self.roles[column] = role
            elif role in self.maps and role.startswith(LABELS):  # One more rater of the same question.
                self.take(f"{role}@{column}", column)
            elif self.maps.get(role, column) not in ("", column):
                raise Refusal("invalid_choice", f"Only one of {self.maps[role]!r} and {column!r} can be the {role}.")
            else:
                self.take(_known(role, "There is no role"), column)
        self.left_out |= {column: "as you said" for column, role in self.roles.items() if role == IGNORE}
        for name, column in self.survey.suggested.items():
            if not name.startswith((SCORES, LABELS)) and name not in self.maps and column not in self.roles:
                self.take(name, column)

    def take(self, name: str, column: str) -> None:
        self.maps[name] = column
        if column:
            self.roles.setdefault(
                column, SCORE if name.startswith(SCORES) else LABEL if name.startswith(LABELS) else name
            )

    def leave_out(self, column: str, why: str) -> None:
        self.roles[column], self.left_out[column] = IGNORE, why

    def column(self, name: str) -> Column:
        """Give a column by name. One that a path reaches may not have been surveyed."""
        return self.survey.columns.get(name) or Column(name)

    def field_column(self, name: str) -> Column | None:
        return self.column(self.maps[name]) if self.maps.get(name) else None

    def free(self) -> list[Column]:
        """List the columns that have no role yet, and are no part of one that has. Items of lists come last."""
        whole = {column for column, role in self.roles.items() if role != "scores"}
        free = [c for name, c in self.survey.columns.items() if name not in self.roles and not is_within(name, whole)]
        return sorted(free, key=lambda column: column.is_item)

    def ask(self, key: str, question: str, answers: Iterable[tuple[str, Choices]], hint: str = "") -> None:
        listed = [Answer(*answer) for answer in answers]
        self.doubts.append(Doubt(key, question, listed[: MOST_ANSWERS - 1] + listed[MOST_ANSWERS - 1 :][-1:], hint))


def _known(name: str, complaint: str) -> str:
    if name not in FIELDS and not name.startswith(PREFIXES):
        raise Refusal("invalid_map", f"{complaint} {name!r}.{near(name, FIELDS)}")
    return name
