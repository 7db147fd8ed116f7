"""Throwaway sites for benchmarks, so that none can touch a real one."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
