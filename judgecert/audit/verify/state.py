"""What the entries read so far say of one cell."""

from dataclasses import dataclass, field

from core.ledger.reading import Entry


@dataclass
class Candidacy:
    opened: Entry
    approval: Entry | None = None
    frame: list[str] = field(default_factory=list)
    draws: list[Entry] = field(default_factory=list)
    bridge: Entry | None = None
    declined: bool = False
    counted_from: int = 0  # The last entry that gave it new terms, and so had its labels counted again.

    def take_new_terms(self, entry: Entry) -> None:
        self.declined, self.counted_from = False, entry.seq


@dataclass
class Successor:
    candidacy: Candidacy
    staging: Entry  # The latest, which has its terms.
    certificate: Entry | None = None
    was_signed: bool = False
    withdrawn: bool = False


@dataclass
class Grant:
    issued: Entry
    soak_approver: str | None
    confirmer: str | None
    revoked: Entry | None = None


@dataclass
class Cell:
    revision: Entry | None = None
    candidacy: Candidacy | None = None
    certificate: Entry | None = None
    grant: Grant | None = None
    successors: dict[int, Successor] = field(default_factory=dict)  # Since its last cut, and not cut over.
    promotion: Entry | None = None  # If the candidacy began as a successor.
    frames: dict[int, list[str]] = field(default_factory=dict)
    # What its own judges' certificates since its last cut say was flagged, by candidacy and response.
    certified: dict[int, dict[str, list[str]]] = field(default_factory=dict)
    from_before: bool = False  # Whether it may still rest on a candidacy that opened before the export starts.

    @property
    def standing(self) -> list[Entry]:
        """Its certificate and its successors', where they stand."""
        return list(filter(None, [self.certificate, *(one.certificate for one in self.successors.values())]))

    def certify(self, issued: Entry) -> None:
        self.certificate = issued
        self.certified[issued.data["candidacy"]] = {row["response"]: row["flagged"] for row in issued.data["rows"]}
