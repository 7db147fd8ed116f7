"""Running jobs on a thread of the web server, where there is no broker."""

import logging
import threading

from django.db import close_old_connections

from core import jobs

log = logging.getLogger(__name__)

POLL_SECONDS = 0.25  # Finds work that falls due, or that another process wrote, such as `judgecert import`.


class JobThread(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="jobs", daemon=True)
        self.woken = threading.Event()
        jobs.work_committed.connect(self.wake)

    def wake(self, **_: object) -> None:
        self.woken.set()

    def run(self) -> None:
        while True:
            self.woken.clear()
            try:
                jobs.run_due()
            except Exception:
                log.exception("Could not read the list of jobs")
            close_old_connections()
            self.woken.wait(POLL_SECONDS)
