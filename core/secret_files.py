"""Secrets that are made on first start and kept in files."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def read_or_create_secret(path: Path, make: Callable[[], str]) -> str:
    """The text at `path`, made on first use and readable by its owner alone."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(make())
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, path)  # Atomic, and never replaces what another process made first.
    except FileExistsError:
        pass
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot write {path}: {error.strerror}. Set JUDGECERT_HOME.") from None
    return path.read_text().strip()
