"""A PostgreSQL, a PgBouncer and a Redis of a test's own, on loopback, which it may kill and restart."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.support.certificates import write_certificates
from tests.support.live import eventually, free_port, stop


def postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name)


class Service:
    """With `tls`, it also speaks TLS, under a certificate for 127.0.0.1 from the private CA in the file `ca`."""

    owner, tls = {}, False

    def __enter__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="judgecert-service-"))
        self.ca = write_certificates(self.folder) if self.tls else None
        for path in (self.folder, *self.folder.iterdir()) if self.owner else ():
            shutil.chown(path, **self.owner)
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.halt()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def halt(self):
        stop(self.process)

    def answers(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def launch(self, command, **options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, cwd=self.folder, start_new_session=True, **quiet, **options)
        eventually(self.answers)


class Postgres(Service):
    owner = {"user": "postgres"} if os.geteuid() == 0 else {}  # It refuses to run as root.

    def __init__(self, tls=False, **settings):
        self.tls = tls
        if tls:
            settings |= {"ssl": "on", "ssl_cert_file": "../server.crt", "ssl_key_file": "../server.key"}
        self.options = [f"--{name}={value}" for name, value in settings.items()]

    def prepare(self):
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


class PgBouncer(Service):
    """In transaction mode, with TLS on both sides. It takes turns among few sessions, and wipes each after use."""

    owner, tls = Postgres.owner, True
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"

    def __init__(self, postgres):
        self.postgres = postgres

    def prepare(self):
        settings = {
            "listen_addr": "127.0.0.1",
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "any",
            "pool_mode": "transaction",
            "default_pool_size": 3,
            "server_round_robin": 1,
            "server_reset_query_always": 1,
            "client_tls_sslmode": "require",
            "client_tls_cert_file": "server.crt",
            "client_tls_key_file": "server.key",
            "server_tls_sslmode": "verify-ca",
            "server_tls_ca_file": self.postgres.ca,
        }
        lines = ["[databases]", f"* = host=127.0.0.1 port={self.postgres.port} user=test", "[pgbouncer]"]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines + [f"{k} = {v}" for k, v in settings.items()]))

    def start(self):
        self.launch([self.program, "pgbouncer.ini"], **self.owner)

    def url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}?sslmode=verify-full&sslrootcert={self.ca}"


class Redis(Service):
    def __init__(self, tls=False):
        self.tls = tls

    def start(self):
        self.url = f"{'rediss' if self.tls else 'redis'}://127.0.0.1:{self.port}/0"
        port = ["--port", "0", "--tls-port", str(self.port)] if self.tls else ["--port", str(self.port)]
        keys = ["--tls-cert-file", "server.crt", "--tls-key-file", "server.key", "--tls-auth-clients", "no"]
        self.launch(["redis-server", "--bind", "127.0.0.1", *port, *(keys if self.tls else []), "--save", ""])


class OpenIDProvider(Service):
    """Node's oidc-provider, with one client, which is sent back to `callback`."""

    source = Path(__file__).parents[1] / "core" / "accounts" / "provider"

    def __init__(self, callback):
        self.callback = callback

    def start(self):
        self.url = f"http://127.0.0.1:{self.port}"
        self.launch(["node", self.source / "serve.js", str(self.port), self.callback])
