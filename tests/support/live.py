"""The real command and real servers, in processes of their own on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx

from tests.support.api import CAST, Driver
from tests.support.contracts import CELL

COMMAND = [sys.executable, "-m", "judgecert"]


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


class LiveSite(Driver):
    """A home of its own on SQLite, unless `env` names a database and a broker."""

    def __init__(self, folder, **env):
        own = ("JUDGECERT_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
        self.folder, self.home = folder, folder / "home"
        self.env = inherited | {"JUDGECERT_HOME": str(self.home)} | env
        self.processes, self.tokens, self.url = [], {}, None
        self.http = httpx.Client(trust_env=False, timeout=60)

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
        port = port or free_port()
        server = self.start(*(command or ["serve"]), "--port", port)
        server.url = self.url = f"http://127.0.0.1:{port}"

        def ready():
            assert server.poll() is None, server.log.read_text()
            with suppress(httpx.TransportError):
                return self.http.get(f"{server.url}/readyz").is_success

        eventually(ready, 180)
        return server

    def token(self, name):
        if name not in self.tokens:
            self.run("user", "add", name, "--role", *CAST[name])
            self.tokens[name] = self.run("token", "create", name).stdout.strip()
        return self.tokens[name]

    def one_token_for_all(self):
        """Quicker than a user for each role, where roles are not what is tested."""
        self.run("user", "add", "all", "--role", *{role for roles in CAST.values() for role in roles})
        self.tokens = dict.fromkeys(CAST, self.run("token", "create", "all", "--as", "all").stdout.strip())

    def send(self, user, path, body=None, *, method=None, url=None):
        headers = {"Authorization": f"Bearer {self.token(user)}"}
        method = method or ("GET" if body is None else "POST")
        return self.http.request(method, f"{url or self.url}/api/v1{path}", json=body, headers=headers)

    def wait(self, cell=CELL):
        eventually(lambda: not self.ok("lead", f"/cells/{cell}")["stale"])
