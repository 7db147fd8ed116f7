"""Running a costly setup step once in a process, and putting its rows back when a later test takes the same step."""

import pickle
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any, NamedTuple

import time_machine
from django.apps import apps
from django.db import connection
from django.utils import timezone

CLOCK_STARTS = datetime(2026, 3, 2, 9, tzinfo=UTC)
APPS = ("core", "judges", "certification", "grants")
UNMOVED = timedelta(seconds=30)  # A clock that is this near to where a step left it has not been pushed forward.


class Outcome(NamedTuple):
    rows: dict
    tokens: dict
    ended_at: Any
    result: bytes


_outcomes = {}


class Shortcuts:
    """One test's use of remembered steps. It holds while the test has done nothing but take them, one after another."""

    def __init__(self, request, travels):
        self.request, self.travels = request, travels
        self.steps, self.rows, self.left_at = ("clock" in request.fixturenames,), {}, None
        self.open = not _patches_the_product(request) and "transactional_db" not in request.fixturenames

    def take(self, api, step, run):
        self.open = self.open and self._clock_is_unmoved() and _dump() == self.rows
        if not self.open:
            return run()
        self.steps += (step,)
        if outcome := _outcomes.get(self.steps):
            _restore(self.rows, outcome.rows)
            api.tokens.update(outcome.tokens)
            self._move_clock(outcome.ended_at)
        else:
            self.open = False  # For any steps within this one.
            result = pickle.dumps(run())
            outcome = _outcomes[self.steps] = Outcome(_dump(), dict(api.tokens), timezone.now(), result)
        self.open, self.rows, self.left_at = True, outcome.rows, outcome.ended_at
        return pickle.loads(outcome.result)

    def _clock_is_unmoved(self):
        if self.left_at:
            return timedelta(0) <= timezone.now() - self.left_at < UNMOVED
        if "clock" not in self.request.fixturenames:
            return not time_machine.escape_hatch.is_travelling()
        return timedelta(0) <= timezone.now() - CLOCK_STARTS < UNMOVED

    def _move_clock(self, moment):
        if "clock" in self.request.fixturenames:
            self.request.getfixturevalue("clock").move_to(moment)
        else:
            self.travels.enter_context(time_machine.travel(moment))


def remembered(step):
    """Mark a function of the driver, and of plain data or module-level functions, as a step that may be remembered."""

    @wraps(step)
    def take(api, *args, **kwargs):
        try:
            key = pickle.dumps((step.__module__, step.__qualname__, args, kwargs))
        except (AttributeError, pickle.PicklingError):  # A lambda.
            key = None
        if key is None or not getattr(api, "shortcuts", None):
            return step(api, *args, **kwargs)
        return api.shortcuts.take(api, key, lambda: step(api, *args, **kwargs))

    return take


def _patches_the_product(request):
    """Whether the test, or a fixture that it chose, may change what a step does. Shared fixtures do not."""
    info = request.node._fixtureinfo
    chosen = (
        defs[-1] for name, defs in info.name2fixturedefs.items() if name[0] != "_" and name not in ("cli", "verify")
    )
    return any({"monkeypatch", "settings"} & set(one.argnames) for one in (info, *chosen))


def _tables():
    return [model._meta for app in APPS for model in apps.get_app_config(app).get_models()]


def _columns(table):
    return [
        connection.ops.quote_name(field.column) for field in (table.pk, *(f for f in table.fields if f != table.pk))
    ]


def _dump():
    with connection.cursor() as cursor:
        rows = {}
        for table in _tables():
            cursor.execute(f"SELECT {', '.join(_columns(table))} FROM {table.db_table}")
            rows |= {(table, row[0]): row for row in cursor.fetchall()}
        return rows


def _restore(before, after):
    """Change only what differs, since some tables are append-only."""
    with connection.cursor() as cursor:
        for table in _tables():
            name, (key, *others) = table.db_table, _columns(table)
            old, new = ({pk: row for (of, pk), row in rows.items() if of is table} for rows in (before, after))
            assignments = ", ".join(f"{column} = %s" for column in others)
            changes = {
                f"DELETE FROM {name} WHERE {key} = %s": [[pk] for pk in old.keys() - new.keys()],
                f"UPDATE {name} SET {assignments} WHERE {key} = %s": [
                    [*row[1:], pk] for pk, row in new.items() if old.get(pk, row) != row
                ],
                f"INSERT INTO {name} ({', '.join([key, *others])}) VALUES (%s{', %s' * len(others)})": [
                    row for pk, row in new.items() if pk not in old
                ],
            }
            for statement, values in changes.items():
                if values:
                    cursor.executemany(statement, values)
