"""The real command and real servers, in processes of their own on loopback."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import cache

import httpx
from django.conf import settings

from tests.support.api import CAST, Driver
from tests.support.contracts import CELL
from tests.support.migrated import FILE, ROOT, copy_migrated_database, own_environment

COMMAND = [sys.executable, "-m", "judgecert"]
PASSWORD = "correct horse battery"
# Starting Python and Django takes far longer than a small command does.
MANY_COMMANDS = """
import json, sys
from judgecert.cli import app
for command in json.loads(sys.argv[1]):
    assert not app(command, standalone_mode=False)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


def stop(process, how=signal.SIGKILL):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, how)
    return process.wait(60)


@cache
def granted_home():
    """Build, once in each worker, the home that `LiveSite.start_from_a_grant` copies. Returns it and its tokens."""
    with LiveSite(settings.HOME / "granted", JUDGECERT_URL="http://testserver") as site:
        return site.home, json.loads(site.python("-m", "tests.support.granted_home"))


class LiveSite(Driver):
    """A home of its own on SQLite, unless `env` names a database and a broker."""

    def __init__(self, folder, **env):
        self.folder, self.home = folder, folder / "home"
        self.env = own_environment() | {"JUDGECERT_HOME": str(self.home)} | env
        self.processes, self.tokens, self.url = [], {}, None
        self.http = httpx.Client(trust_env=False, timeout=60, verify=httpx.create_ssl_context())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        for process in self.processes:
            stop(process)

    def run(self, *args, check=True):
        command = [*COMMAND, *map(str, args)]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=300)
        assert not check or done.returncode == 0, done.stderr
        return done

    def _skip_migrating(self):
        if "DATABASE_URL" not in self.env and not (self.home / FILE).exists():
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            copy_migrated_database(self.home / FILE)

    def python(self, *args):
        """Run Python under the site's settings, and return what it printed."""
        self._skip_migrating()
        command = [sys.executable, *args]
        done = subprocess.run(command, env=self.env, cwd=ROOT, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start_from_a_grant(self):
        """Before serving, fill the home as `Api.to_grant` would. Far quicker than `certify`; SQLite only.

        The users are bot, ops, rev, lead and aud. Each has a token, and logs in with PASSWORD.
        """
        home, tokens = granted_home()
        shutil.copytree(home, self.home)
        self.tokens |= tokens

    def start(self, *args):
        log = self.folder / f"{args[0]}-{len(self.processes)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*COMMAND, *map(str, args)],
                env=self.env,
                cwd=self.folder,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *command, port=None):
        if "demo" not in command:  # It makes a home of its own.
            self._skip_migrating()
        port = port or free_port()
        server = self.start(*(command or ["serve"]), "--port", port)
        server.url = self.url = f"http://127.0.0.1:{port}"

        def ready():
            assert server.poll() is None, server.log.read_text()
            with suppress(httpx.TransportError):
                return self.http.get(f"{server.url}/readyz").is_success

        eventually(ready, 180)
        return server

    def _tokens_from(self, commands):
        printed = self.python("-c", MANY_COMMANDS, json.dumps(commands))
        return [line for line in printed.splitlines() if line.startswith("jc_")]

    def add_users(self, *names):
        """Add these members of the cast, each with a token, in one process."""
        commands = [["user", "add", name, "--role", *CAST[name]] for name in names]
        commands += [["token", "create", name] for name in names]
        self.tokens |= dict(zip(names, self._tokens_from(commands), strict=True))

    def token(self, name):
        if name not in self.tokens:
            self.add_users(name)
        return self.tokens[name]

    def one_token_for_all(self):
        """Quicker than a user for each role, where roles are not what is tested."""
        add = ["user", "add", "all", "--role", *{role for roles in CAST.values() for role in roles}]
        [token] = self._tokens_from([add, ["token", "create", "all", "--as", "all"]])
        self.tokens = dict.fromkeys(CAST, token)

    def send(self, user, path, body=None, *, method=None, url=None):
        headers = {"Authorization": f"Bearer {self.token(user)}"}
        method = method or ("GET" if body is None else "POST")
        return self.http.request(method, f"{url or self.url}/api/v1{path}", json=body, headers=headers)

    def wait(self, cell=CELL):
        def fresh():
            if stale := self.ok("lead", f"/cells/{cell}")["stale"]:
                self._wake_resting_jobs()
            return not stale

        eventually(fresh)

    def _wake_resting_jobs(self):
        """A refresh that was asked for while it ran rests for five seconds, which a test would only sit out."""
        if "DATABASE_URL" not in self.env and (file := self.home / FILE).exists():
            with closing(sqlite3.connect(file, timeout=60)) as database, database:
                database.execute(
                    "UPDATE core_job SET due_at = datetime('now')"
                    " WHERE name = 'refresh' AND failures = 0 AND due_at > datetime('now', '+1 second')"
                )
