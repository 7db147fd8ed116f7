import shutil
from pathlib import Path
from typing import Any

from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.loader import MigrationLoader

from core import sql, writability
from core.prose import count
from judgecert.doctor.findings import Findings, fail, ok, warn
from judgecert.migrating import explaining_privileges, not_the_owner, pending_migrations

LITTLE_ROOM = 2**30
# By what libpq says, since a connection that fails has no error code.
REMEDIES = {
    "certificate": "Use a host name that is on the certificate, and name its CA in DATABASE_URL with sslrootcert=.",
    "authentication failed": "Check the user and the password in DATABASE_URL. Write a # as %23, and an @ as %40.",
    "startup parameter": "Take `options` out of DATABASE_URL: the pooler refuses it.",
    "does not exist": "Create it, or correct DATABASE_URL.",
}
OTHERS_TABLES = """
    SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename = ANY(%s)
    AND NOT pg_has_role(tableowner, 'USAGE') ORDER BY 1
"""


def has_tables() -> bool:
    try:
        return (sql.on_postgresql() or _file().exists()) and not pending_migrations()
    except DatabaseError:
        return False


def check() -> Findings:
    if sql.on_postgresql():
        try:
            connection.ensure_connection()
        except OperationalError as error:
            remedy = next((remedy for symptom, remedy in REMEDIES.items() if symptom in str(error)), None)
            yield fail(" ".join(str(error).split()), remedy or "Check that it runs at the address in DATABASE_URL.")
            return
        yield from _postgresql()
    elif _file().exists():
        yield from _sqlite()
    else:
        yield fail(f"There is no site in {_file().parent}.", "Set JUDGECERT_HOME or DATABASE_URL, or start one.")
        return
    if fault := writability.fault():
        yield fail(f"Nothing can be stored: {fault}.", "Make room on its disk, or connect to the primary.")
    with explaining_privileges():
        yield from _schema()


def _file() -> Path:
    return Path(connection.settings_dict["NAME"])


def _sqlite() -> Findings:
    yield ok(f"SQLite, in {_file()}.")
    if (free := shutil.disk_usage(_file()).free) < LITTLE_ROOM:
        yield warn(f"Its disk has {free // 2**20:,} MiB left.", "Make room, or move JUDGECERT_HOME.")


def _postgresql() -> Findings:
    backend: Any = connection
    link = backend.connection
    mode = next(option.val.decode() for option in link.pgconn.info if option.keyword == b"sslmode")
    is_verified = link.pgconn.ssl_in_use and mode == "verify-full"
    way = ("through a pooler" if backend.is_pooled else "directly") + (", over verified TLS" if is_verified else "")
    yield ok(f"PostgreSQL {link.info.server_version // 10_000} at {link.info.host}, reached {way}.")
    if not is_verified and not link.info.host.startswith(("/", "127.", "::1", "localhost")):
        text = "Its certificate is not verified." if link.pgconn.ssl_in_use else "The connection is not encrypted."
        yield warn(text, "Unless the network is private, add ?sslmode=verify-full&sslrootcert=… to DATABASE_URL.")
    report = warn if has_tables() else fail  # With nothing to migrate, it works until the next upgrade.
    if sql.run("SELECT has_schema_privilege(current_schema(), 'CREATE')") != [(True,)]:
        yield report(not_the_owner("it cannot create tables").detail)
    elif others := sql.run(OTHERS_TABLES, [connection.introspection.django_table_names()]):
        yield report(not_the_owner(f"{others[0][0]} is another user's").detail)


def _schema() -> Findings:
    loader = MigrationLoader(connection)
    apps = {app for app, _ in loader.disk_migrations}
    if any(key[0] in apps and key not in loader.disk_migrations for key in loader.applied_migrations):
        yield fail("A newer release has migrated it.", "Install that release on this host too.")
    if pending := pending_migrations():
        yield warn(f"It lacks {count(pending, 'migration')}.", "Back it up. `judgecert serve` then applies them.")
