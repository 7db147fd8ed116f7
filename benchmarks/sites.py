"""Throwaway sites for benchmarks, so that none can touch a real one."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.db import connection

from judgecert import environment
from judgecert.cli.site import open_site


@contextmanager
def scratch_site(database_url: str = "") -> Iterator[Path]:
    """Start Django on an empty home. Once in a process."""
    with tempfile.TemporaryDirectory(prefix="judgecert-benchmark-") as home:
        environment.isolate(Path(home))
        os.environ["DATABASE_URL"] = database_url
        open_site()
        yield Path(home)


@contextmanager
def serving() -> Iterator[tuple[int, int]]:
    """Serve the scratch site on loopback. Gives the port, and the process group of the server and its worker."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, "-m", "benchmarks.bare", str(port)], process_group=0) as process:
        try:
            for _ in range(300):
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield port, process.pid
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # The only signal that a frozen server obeys.


def analyse() -> None:
    """As autovacuum would have, on a database that had not been filled a moment ago."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
