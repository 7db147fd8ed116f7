"""A menu on each column, over its first values."""

from functools import partial
from typing import NamedTuple

from django.forms.boundfield import BoundField

from core.prose import shorten
from judgecert.uploads.drafts import FOR_LABELS, Draft
from judgecert.web.uploading.form import QuestionForm, Said, key_of, menu
from judges.importers.drafting.choices import IGNORE, LABEL, LABELS, ROLES, SCORE
from judges.importers.drafting.reading import Reading
from judges.importers.drafting.survey import row_values
from judges.importers.rows import text_at
from judges.importers.tools.results import SCORES

FIRST_ROWS = 4
MOST_UNUSED = 24  # The rest are offered in a menu.
MOST_IN_THAT_MENU = 2000
MANY_MAY_HAVE = (IGNORE, SCORE, LABEL, "tag")


class ColumnView(NamedTuple):
    menu: BoundField
    look: str
    values: list[str]
    why: str  # It is left out.


def ask_roles(form: QuestionForm, draft: Draft, reading: Reading) -> list[ColumnView]:
    roles, left_out = _roles(draft, reading), draft.left_out
    rows = [row_values(row, draft.sight.join) for row in draft.sight.table.sample if not row.fault][:FIRST_ROWS]
    shown = {*list(left_out)[:MOST_UNUSED], *(c for c, role in roles.items() if role != IGNORE)}
    shown.update(draft.answers.shown)
    views = []
    for column, role in ((column, role) for column, role in roles.items() if column in shown):
        offered = _offered(draft, _dimensions(draft, reading, but=column))
        choices = offered if role in offered else offered | {role: role.replace("_", " ").capitalize()}
        field = form.ask(f"role_{key_of(column)}", menu(column, choices.items(), role), partial(_give_role, column))
        look = SCORE if role.startswith(SCORE) else LABEL if role.startswith(LABEL) else IGNORE * (role == IGNORE)
        values = [shorten(" ".join(text_at(row, column)[:400].split()), 160) for row in rows]
        views.append(ColumnView(field, look, values, left_out.get(column, "") if role == IGNORE else ""))
    if rest := [(column, shorten(column)) for column in roles if column not in shown]:
        more = menu("Show another column", [("", f"{len(rest):,} more"), *rest[:MOST_IN_THAT_MENU]], None)
        form.ask("show", more, lambda said, column: said["shown"].append(column), section="show")
    return views


def _dimensions(draft: Draft, reading: Reading, *, but: str | None = None) -> list[str]:
    """Name the dimensions. A drafted one would not be there if its column, `but`, had another role."""
    if draft.cell:
        return [one.name for one in draft.cell.identity.dimensions]
    return list(dict.fromkeys(one.name for judge in reading.judges for one in judge.dimensions if one.column != but))


def _offered(draft: Draft, names: list[str]) -> dict[str, str]:
    """List a menu's roles. Where there are several questions, a score or a label says which it answers."""
    offered: dict[str, str] = {}
    for role, words in ROLES.items():
        if draft.holds == "labels" and role not in FOR_LABELS:
            continue
        if role == LABEL and len(names) > 1:
            offered |= {f"{LABELS}{name}": f"{words}: {name}" for name in names}
        elif role == SCORE and draft.cell:
            offered |= {f"{SCORES}{name}": f"{words}: {name}" if len(names) > 1 else words for name in names}
        else:
            offered[role] = words
    return offered


def _roles(draft: Draft, reading: Reading) -> dict[str, str]:
    """Give each column's role in the words of its menu."""
    roles = {column: "tag" if role.startswith("tags.") else role for column, role in reading.roles.items()}
    if len(_dimensions(draft, reading)) > 1:
        roles |= {column: f"{LABELS}{name}" for name, columns in reading.labels.items() for column in columns}
    if draft.cell:
        roles |= {one.column: f"{SCORES}{one.name}" for judge in reading.judges for one in judge.dimensions}
    return roles | dict.fromkeys(draft.left_out, IGNORE)


def _give_role(column: str, said: Said, role: str) -> None:
    """Give a column a role, and take it from any other column if only one can have it."""
    choices, exclusive = said["reading"], role not in MANY_MAY_HAVE and not role.startswith(LABELS)
    choices["maps"] = {name: c for name, c in choices["maps"].items() if c != column and name != role}
    choices["roles"] = {c: held for c, held in choices["roles"].items() if held != role or not exclusive}
    choices["roles"][column] = role
    said["shown"].append(column)
    said["last_calls"] = []
