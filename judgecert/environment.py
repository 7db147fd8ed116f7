"""Strict readers for the environment. A value that makes no sense stops start-up and says why."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured


def home() -> Path:
    return Path(os.environ.get("JUDGECERT_HOME") or "~/.judgecert").expanduser().resolve()


def secret(name: str) -> str:
    """The variable's value, or the contents of the file that its `_FILE` twin names."""
    file = os.environ.get(f"{name}_FILE")
    if not file:
        return os.environ.get(name, "")
    try:
        return Path(file).read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{name}_FILE names {file}: {error.strerror}.") from None


def url(name: str, value: str, *schemes: str) -> str:
    if value and urlsplit(value).scheme not in schemes:
        raise ImproperlyConfigured(f"{name} must start with {' or '.join(f'{s}://' for s in schemes)}.")
    return value


def database(address: str, sqlite_file: Path) -> dict[str, Any]:
    if not address:
        options = {
            "transaction_mode": "IMMEDIATE",  # Otherwise contended transactions fail instead of waiting.
            "timeout": 30,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        }
        config = {"ENGINE": "django.db.backends.sqlite3", "NAME": sqlite_file, "OPTIONS": options}
    else:
        config = environ.Env.db_url_config(url("DATABASE_URL", address, "postgresql", "postgres"))
        config["OPTIONS"] = {"connect_timeout": 5, "options": "-c lock_timeout=30s"} | config.get("OPTIONS", {})
    # Each thread keeps its own connection, so there is no pool to leak across a fork.
    return config | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def isolate(new_home: Path) -> None:
    """Point this process and its children at `new_home` alone, away from any real database or broker."""
    for name in list(os.environ):
        if name.startswith(("JUDGECERT_", "DATABASE_URL", "REDIS_URL")) and name != "JUDGECERT_URL":
            del os.environ[name]
    os.environ["JUDGECERT_HOME"] = str(new_home)
