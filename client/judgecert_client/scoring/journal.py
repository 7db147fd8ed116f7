"""A run's verdicts, written to disk as they come, so that one that is interrupted pays for none of them again."""

import hashlib
import json
import logging
import os
import threading
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from judgecert_client.judging import Judgement
from judgecert_client.scales import plain

log = logging.getLogger(__name__)

KEPT_SECONDS = 30 * 24 * 3600  # Critiques may quote responses, so an abandoned journal does not stay for ever.


class Entry(NamedTuple):
    digest: str
    id: str
    at: str
    judgement: Judgement  # With an `error`, it is no verdict.


class Journal:
    """The file is named after `key`, which says what is being scored, by which judge and for which server."""

    def __init__(self, *key: object) -> None:
        self.entries: dict[str, Entry] = {}
        self._lock = threading.Lock()
        self._path: Path | None = None
        try:
            self._path = _folder() / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()[:32]}.jsonl"
            lines = self._path.read_bytes().splitlines() if self._path.exists() else []
        except (OSError, RuntimeError) as error:
            self._do_without(error)
            return
        for line in lines:
            with suppress(ValueError, TypeError):  # A kill can cut a line short.
                entry = _entry(line)
                self.entries.setdefault(entry.digest, entry)

    def add(self, digest: str, judgement: Judgement) -> Entry:
        written = [digest, uuid.uuid4().hex, datetime.now(UTC).isoformat(), vars(judgement)]
        # Half a surrogate pair is not text, and the server would refuse the verdict over it.
        line = json.dumps(written, ensure_ascii=False, default=plain).encode(errors="replace")
        with self._lock:
            if self._path:
                try:
                    with open(self._path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                        file.write(b"\n" + line)
                except OSError as error:
                    self._do_without(error)
            return self.entries.setdefault(digest, _entry(line))

    def discard(self) -> None:
        if self._path:
            with suppress(OSError):
                self._path.unlink()

    def _do_without(self, error: Exception) -> None:
        log.warning("Verdicts are kept in memory only, so an interruption loses any that are unsent: %s", error)
        self._path = None


def _entry(line: bytes) -> Entry:
    digest, id, at, fields = json.loads(line)
    return Entry(digest, id, at, Judgement(**fields))


def _folder() -> Path:
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "judgecert-client"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for file in folder.glob("*.jsonl"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()
    return folder
