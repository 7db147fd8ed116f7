"""Databases apart from the test database, and loading a release's rows into one."""

import shutil
import uuid
from contextlib import contextmanager

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor


@contextmanager
def new_database(folder, copy_of=None):
    """Create a database on the engine under test, empty or as a copy, and yield its name."""
    name = f"upgrade_{uuid.uuid4().hex}"
    if connection.vendor == "sqlite":
        if copy_of:
            shutil.copy(copy_of, folder / name)
        yield str(folder / name)
        return
    query(f"CREATE DATABASE {name} TEMPLATE {copy_of or 'template0'}")
    try:
        yield name
    finally:
        query(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def connected_to(name):
    """Point Django at the database `name`, in every thread."""
    usual = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = name
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = usual


def query(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall() if cursor.description else None


def quoted(columns):
    return ", ".join(f'"{column}"' for column in columns)


def restore(migrations, tables):
    """Run only a release's migrations on an empty database, and insert that release's rows."""
    state = MigrationExecutor(connection).migrate([tuple(migration) for migration in sorted(migrations)])
    with transaction.atomic(), connection.cursor() as cursor:
        for name, table in tables.items():
            places = ", ".join(["%s"] * len(table["columns"]))
            # As text, which either engine converts to the column's type.
            rows = [[None if value is None else str(value) for value in row] for row in table["rows"]]
            cursor.executemany(f"INSERT INTO {name} ({quoted(table['columns'])}) VALUES ({places})", rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), state.apps.get_models()):
            cursor.execute(statement)


def read_rows(tables):
    """Return each table's rows, in the columns that the release had, as a set."""
    return {
        name: set(map(repr, query(f"SELECT {quoted(table['columns'])} FROM {name}"))) for name, table in tables.items()
    }
