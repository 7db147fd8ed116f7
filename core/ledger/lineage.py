"""Following the signing key through an export, from each key to the next."""

from typing import Any

from core.ledger.faults import expect
from core.ledger.keys import REPLACED, handover, is_signed


class Lineage:
    def __init__(self) -> None:
        self.keys: list[str] = []  # Each endorsed by the one before; the last is in force.
        self.broken_at: int | None = None

    def follow(self, kind: str, data: dict[str, Any], *, seq: int, head: str) -> None:
        if kind == REPLACED:
            self.keys, self.broken_at = [data["new"]], seq
            return
        old, new = data["old"], data["new"]
        expect(self.keys[-1:] in ([], [old]), "It retires a key that was not the one in force.")
        endorsed = is_signed(old, data["endorsement"], "handover", handover(old=old, new=new, head=head))
        expect(endorsed, "The old key did not endorse the new one at this point of the history.")
        self.keys = [*(self.keys or [old]), new]

    def end_with(self, signer: str) -> None:
        self.keys = self.keys or [signer]
        expect(self.keys[-1] == signer, f"It is signed with {signer}, but the history names {self.keys[-1]}.")
