"""Backing up an SQLite site, and copying one into PostgreSQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model

from core.errors import Conflict, Refusal

APPS = ("core", "judges", "certification", "grants", "telemetry", "uploads")


def back_up(target: Path) -> None:
    """A consistent copy, even while the site is being written to. Copying the file is not one."""
    if connection.vendor != "sqlite":
        raise Refusal("not_sqlite", "This site is on PostgreSQL. Back it up with pg_dump.")
    try:
        target.touch(0o600, exist_ok=False)
    except OSError as error:
        raise Refusal("cannot_write", f"Cannot write {target}: {error.strerror}.") from None
    connection.ensure_connection()
    with closing(sqlite3.connect(target)) as copy:
        connection.connection.backup(copy)


@transaction.atomic
def copy_from_sqlite(source: Path) -> dict[str, int]:
    """Copy every row, ids included, into an empty PostgreSQL site. Returns the rows in each table."""
    if connection.vendor != "postgresql":
        raise Refusal("not_postgresql", "Set DATABASE_URL to the PostgreSQL database to copy into.")
    models = [model for app in APPS for model in apps.get_app_config(app).get_models()]
    if any(model._default_manager.exists() for model in models):
        raise Conflict("not_empty", "The PostgreSQL database already holds a site. Copy into an empty one.")
    try:
        with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as old:
            old.execute("BEGIN")  # One snapshot for all tables.
            _require_same_release(old)
            copied = dict(_copy(old, models))
    except sqlite3.DatabaseError as error:
        raise Refusal("unreadable_file", f"{source.name} is not a judgecert database: {error}.") from None
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return copied


def _require_same_release(old: sqlite3.Connection) -> None:
    applied = "SELECT app, name FROM django_migrations"
    with connection.cursor() as cursor:
        cursor.execute(applied)
        if set(cursor.fetchall()) != set(old.execute(applied)):
            raise Conflict("other_release", "Run `judgecert status` on the SQLite site with this release first.")


def _copy(old: sqlite3.Connection, models: list[type[Model]]) -> Iterator[tuple[str, int]]:
    """Both databases hold the same text for each value, and foreign keys are checked only at the commit."""
    for model in models:
        table, rows = model._meta.db_table, 0
        columns = ", ".join(f'"{field.column}"' for field in model._meta.fields)
        with connection.cursor() as cursor, cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in old.execute(f"SELECT {columns} FROM {table}"):
                copy.write_row(row)
                rows += 1
        yield table, rows
