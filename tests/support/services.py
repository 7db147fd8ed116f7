"""A PostgreSQL and a Redis of a test's own, on loopback, which it may kill and restart."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.support.live import eventually, free_port, stop


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name)


class Service:
    def __enter__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="judgecert-service-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.halt()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def launch(self, command, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=self.folder, start_new_session=True, **quiet, **options)
        eventually(self.answers)


class Postgres(Service):
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.

    def __init__(self, **settings):
        self.options = [f"--{name}={value}" for name, value in settings.items()]

    def prepare(self):
        if self.owner:
            shutil.chown(self.folder, **self.owner)
        command = [
            postgres_program("initdb"),
            "data",
            "--auth=trust",
            "--username=test",
            "--encoding=UTF8",
            "--no-sync",
        ]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True, **self.owner)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        self.launch([postgres_program("postgres"), "-D", "data", *address, *self.options], **self.owner)

    def halt(self):
        """With no checkpoint, as in a crash."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(60)

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url("postgres")):
            return True

    def url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def new_database(self, name):
        self.query("postgres", f"CREATE DATABASE {name}")
        return self.url(name)

    def query(self, name, statement):
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None


class Redis(Service):
    def start(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.launch(["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""])

    def halt(self):
        stop(self.process)

    def answers(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True
