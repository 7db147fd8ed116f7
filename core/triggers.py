"""A migration step that makes the database itself refuse to change a table's rows.

Released migrations call this, so the SQL that it writes must stay as it is. SQLite drops a table's
triggers when a migration rebuilds it; such a migration must run this step again.
"""

from typing import Any

from django.db import migrations

POSTGRESQL = [
    """CREATE OR REPLACE FUNCTION judgecert_append_only() RETURNS trigger LANGUAGE plpgsql AS $$
       BEGIN RAISE EXCEPTION USING ERRCODE = '23000', MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$""",
    """CREATE OR REPLACE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table}
       FOR EACH STATEMENT EXECUTE FUNCTION judgecert_append_only()""",
]
SQLITE = [
    f"""CREATE TRIGGER IF NOT EXISTS {{table}}_no_{verb} BEFORE {verb} ON {{table}}
        BEGIN SELECT RAISE(ABORT, '{{table}} is append-only'); END"""
    for verb in ("update", "delete")
]


def append_only(table: str) -> migrations.RunPython:
    def create(apps: Any, editor: Any) -> None:
        for statement in POSTGRESQL if editor.connection.vendor == "postgresql" else SQLITE:
            editor.execute(statement.format(table=table), params=None)

    return migrations.RunPython(create)
