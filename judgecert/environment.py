"""Strict readers for the environment. A value that makes no sense stops start-up and says why."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from core.accounts.roles import Role

ON, OFF = {"1", "true", "yes", "on"}, {"", "0", "false", "no", "off"}
WEBHOOK_SECRET = re.compile(r"whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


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
    if value and value.partition(":")[0].strip().lower() not in schemes:
        raise ImproperlyConfigured(f"{name} must start with {' or '.join(f'{s}://' for s in schemes)}.")
    return value


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    """The parser's own message would quote a piece of the password."""
    try:
        yield
    except ValueError:
        detail = "Check its port, and write any / ? # [ ] or @ in its password as %2F %3F %23 %5B %5D or %40."
        raise ImproperlyConfigured(f"{name} cannot be read. {detail}") from None


def database(address: str, home: Path) -> dict[str, Any]:
    if not address:
        options = {
            "transaction_mode": "IMMEDIATE",  # Otherwise contended transactions fail instead of waiting.
            "timeout": 30,
            # Without secure_delete, erased responses and finished uploads would linger in the file's free pages.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        }
        config = {"ENGINE": "core.sqlite", "NAME": home / "judgecert.sqlite3", "OPTIONS": options}
    else:
        with _parsing("DATABASE_URL"):
            config = environ.Env.db_url_config(url("DATABASE_URL", address, "postgresql", "postgres"))
        options = {"connect_timeout": 5} | _client_certificate(home) | config.get("OPTIONS", {})
        config |= {"ENGINE": "core.postgresql", "OPTIONS": options}
    # Each thread keeps its own connection, so there is no pool to leak across a fork.
    return config | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


def _client_certificate(home: Path) -> dict[str, str]:
    """libpq gives up on TLS if it cannot look for a certificate in the user's home, as under `ProtectHome=true`."""
    try:
        Path("~/.postgresql/postgresql.crt").expanduser().stat()
    except (FileNotFoundError, NotADirectoryError, RuntimeError):
        pass
    except OSError:
        return {"sslcert": os.environ.get("PGSSLCERT") or str(home / "postgresql.crt")}
    return {}


def broker(addresses: str) -> str:
    """Celery takes several addresses, to fail over between."""
    return ";".join(map(_verified_redis, addresses.split(";")))


def _verified_redis(address: str) -> str:
    """Ask for the certificate to be verified, unless the address says otherwise. Celery would not."""
    with _parsing("REDIS_URL"):
        parts = urlsplit(url("REDIS_URL", address, "redis", "rediss"))
        _ = parts.port
    if parts.scheme != "rediss":
        return address
    given = parse_qs(parts.query)
    checking = given.get("ssl_cert_reqs", ["required"])[-1]
    if not re.fullmatch("required|optional|none|CERT_(REQUIRED|OPTIONAL|NONE)", checking):
        raise ImproperlyConfigured(f"In REDIS_URL, ssl_cert_reqs must be required or none, not {checking!r}.")
    defaults = {} if checking.lower().endswith("none") else {"ssl_cert_reqs": checking, "ssl_check_hostname": "true"}
    options = [parts.query, *(f"{name}={value}" for name, value in defaults.items() if name not in given)]
    return parts._replace(query="&".join(filter(None, options))).geturl()


def isolate(new_home: Path) -> None:
    """Point this process and its children at `new_home` alone, away from any real database or broker."""
    for name in list(os.environ):
        if name.startswith(("JUDGECERT_", "DATABASE_URL", "REDIS_URL")) and name != "JUDGECERT_URL":
            del os.environ[name]
    os.environ["JUDGECERT_HOME"] = str(new_home)


def switch(name: str) -> bool:
    value = os.environ.get(name, "").strip().lower()
    if value not in ON | OFF:
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in ON


def number(name: str, default: int) -> int:
    value = os.environ.get(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}.")
    return int(value)


def items(name: str) -> list[str]:
    return [item.strip() for item in secret(name).split(",") if item.strip()]


def required(name: str, because: str) -> str:
    if value := secret(name):
        return value
    raise ImproperlyConfigured(f"{name} is needed, since {because} is set.")


def webhooks(urls_name: str, secrets_name: str) -> dict[str, list[str]]:
    """Give each address its secrets. Commas part those of two addresses, and spaces an old one from a new."""
    urls = [url(urls_name, one, "http", "https") for one in items(urls_name)]
    if not urls:
        return {}
    secrets = [entry.split() for entry in required(secrets_name, urls_name).split(",")]
    if not all(entry and all(map(WEBHOOK_SECRET.fullmatch, entry)) for entry in secrets):
        raise ImproperlyConfigured(
            f"Each of {secrets_name} must be whsec_ and then at least 24 random bytes in base64."
        )
    if len(secrets) not in (1, len(urls)):
        detail = f"{secrets_name} has {len(secrets)} entries and {urls_name} has {len(urls)}."
        raise ImproperlyConfigured(f"{detail} Give one for each address, or one for all.")
    return dict(zip(urls, cycle(secrets)))


def group_roles(name: str) -> list[tuple[str, str]]:
    pairs = [item.rpartition("=")[::2] for item in items(name)]
    if not pairs or any(not group or role not in set(Role) for group, role in pairs):
        raise ImproperlyConfigured(f"{name} must be a list such as ml-leads=approver,ml=reviewer.")
    return pairs
