"""The HTTP server."""

import multiprocessing
import socket

from django.conf import settings
from django.db import connections
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from core.errors import Refusal
from core.ledger.keys import site_signer

THREADS = 4
EVERYWHERE = ("0.0.0.0", "::")


class Server(Granian):  # type: ignore[misc, valid-type]
    def signal_handler_interrupt(self, *args: object, **options: object) -> None:
        """Granian's takes a lock, so a second signal inside the first would hang. `make` passes on its group's."""
        if not self.interrupt_signal:
            super().signal_handler_interrupt(*args, **options)


def claim_address(host: str, port: int) -> str:
    """Check that the port is free, and note where the site is for the links that commands print."""
    try:
        # The server shares ports between its workers, so it would not notice another site on this one.
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise Refusal("cannot_listen", f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    if not settings.PUBLIC_URL:
        name = "127.0.0.1" if host in EVERYWHERE else f"[{host}]" if ":" in host else host
        settings.SITE_URL = f"http://{name}:{port}"
        settings.ADDRESS_FILE.write_text(settings.SITE_URL)
    return str(settings.SITE_URL)


def run(host: str, port: int, workers: int, application: str = "judgecert.wsgi:create") -> None:
    site_signer()
    connections.close_all()
    multiprocessing.set_start_method("spawn", force=True)  # Workers inherit no connections and no threads.
    Server(
        application,
        factory=True,
        address="127.0.0.1" if host == "localhost" else host,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=THREADS,
        respawn_failed_workers=True,
        workers_kill_timeout=30,
        log_level=LogLevels.error,
    ).serve()
