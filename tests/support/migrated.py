"""An empty SQLite database with every migration run. Migrating takes seconds, so sites start from a copy of it."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import django

ROOT = Path(__file__).parents[2]
FILE = "judgecert.sqlite3"
SCHEMA = ("*/migrations/*.py", "*/*/migrations/*.py", "core/fields.py", "core/triggers.py", "judgecert/settings*.py")
MIGRATE = "from judgecert.cli.site import open_site; open_site(); from django.db import connection; connection.close()"


def own_environment():
    """The environment, less whatever would point the product at another site."""
    own = ("JUDGECERT_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
    return {name: value for name, value in os.environ.items() if not name.startswith(own)}


def copy_migrated_database(target):
    home = ROOT / ".pytest_cache" / "migrated" / _digest_of_the_schema()
    home.mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "done").exists():
            environment = own_environment() | {"JUDGECERT_HOME": str(home)}
            subprocess.run([sys.executable, "-c", MIGRATE], env=environment, cwd=ROOT, check=True)
            (home / "done").touch()
    shutil.copy(home / FILE, target)


def _digest_of_the_schema():
    """Cover the migrations, and all else that decides what they do."""
    sources = [path for pattern in SCHEMA for path in ROOT.glob(pattern)]
    contents = [django.__version__.encode(), *(path.read_bytes() for path in sorted(sources))]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]
