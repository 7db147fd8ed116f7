"""Verifying a file from end to end, and saying what that did and did not show."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path

from core.errors import Refusal
from core.ledger.faults import Fault, checking
from core.ledger.lineage import Lineage
from core.ledger.reading import Reader
from judgecert.audit.verify.replay import Replay, place_of


@dataclass(frozen=True)
class Verified:
    export: Reader
    replay: Replay
    whole_entries: int
    earlier: Reader | None


def verify(path: Path, *, keys: Sequence[str] = (), extends: Path | None = None) -> Verified:
    """Raises the first Fault. The file must be signed by one of `keys`, or by a successor that it endorsed."""
    earlier, known = _read_earlier(extends) if extends else (None, [])
    with _opened(path) as file:
        export = Reader(file)
        replay, whole_entries = Replay(partial=export.header.first > 1), 0
        for seq, hash, entry in export.links():
            if seq <= len(known) and hash != known[seq - 1]:
                raise Fault(f"It differs from the same entry in {extends}: the history was rewritten.", f"entry {seq}")
            if entry:
                whole_entries += 1
                with checking(place_of(entry)):
                    replay.follow(entry)
    if export.size < len(known):
        detail = f"It is missing, but {extends} has it. The history was cut back, or the files are the wrong way round."
        raise Fault(detail, f"entry {export.size + 1}")
    replay.finish(cut_short=export.header.last < export.size)
    _check_signer(export.lineage, keys or (earlier.lineage.keys[-1:] if earlier else []))
    return Verified(export, replay, whole_entries, earlier)


def _read_earlier(path: Path) -> tuple[Reader, list[str]]:
    try:
        with _opened(path) as file:
            earlier = Reader(file)
            return earlier, [link.hash for link in earlier.links()]
    except Fault as fault:
        raise Fault(fault.detail, f"{fault.place} of the earlier export, {path}") from None


def _check_signer(lineage: Lineage, trusted: Sequence[str]) -> None:
    if not trusted or set(trusted) & set(lineage.keys):
        return
    if lineage.broken_at:
        hint = f"Entry {lineage.broken_at} replaced a key that was said to be lost; ask the operator for the new one."
    else:
        hint = "If the export is older than your key, give the key of its time."
    detail = f"It is signed with the key {lineage.keys[-1]}, which is not {' or '.join(trusted)} nor endorsed by it."
    raise Fault(f"{detail} {hint}", "the checkpoint")


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise Refusal("cannot_read", f"Cannot read {path}: {error.strerror}.") from None
