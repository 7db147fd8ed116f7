"""Revoking or restarting a cell by hand: what that ends, and doing it only to the cell that the person saw."""

from typing import NamedTuple

from django.db import transaction

from certification.lifecycle.candidacies import candidacy_of, live_candidacies
from certification.lifecycle.cuts import labels_lost_in_a_cut
from core.errors import Conflict
from core.prose import count, listing
from grants import revocation
from grants.costs import soak_size
from judges.cells import lock_cell
from judges.models import Cell

LABELS_MAY_GROW = 1.1  # Reviewers go on labelling while the question is read, and must not make it unanswerable.


class Stakes(NamedTuple):
    """What a cut would end. Nothing is deleted: what is lost stops counting."""

    standing: str  # Changes with any approval, signature, staging or fresh start.
    grant: bool
    certificate: bool
    soak_approval: bool
    successor: bool
    successor_certificate: bool
    calls: int
    labels: int

    @property
    def revocable(self) -> bool:
        return self.certificate or self.successor_certificate

    def in_words(self, *, past: bool = False) -> str:
        phrases = {
            "the grant": self.grant,
            "the certificate": self.certificate,
            "the soak's approval": self.soak_approval,
            "the successor's certificate": self.successor_certificate,
            "the successor's evidence": self.successor,
        }
        ending = [phrase for phrase, ends in phrases.items() if ends]
        ended = f"{'That ended' if past else 'This ends'} {listing(ending)}. " if ending else ""
        evidence = f"{count(self.labels, 'label')} and {count(self.calls, 'call')}"
        return f"{ended}{evidence} {'no longer count' if past else 'stop counting'}."


def stakes_of(cell: Cell) -> Stakes:
    standing, candidacy = _standing(cell), candidacy_of(cell)
    successor = live_candidacies().filter(cell=cell, staged=True)
    return Stakes(
        standing=standing,
        grant=cell.grants.filter(revoked_at=None).exists(),
        certificate=candidacy.certificate_id is not None,
        soak_approval=candidacy.soak_approval is not None,
        successor=successor.exists(),
        successor_certificate=successor.exclude(certificate=None).exists(),
        calls=soak_size(candidacy),
        labels=labels_lost_in_a_cut(cell),
    )


def stop(cell: Cell, *, restart: bool, actor: str, note: str, standing: str, labels: int) -> Stakes:
    """Cut the cell and say what that ended, unless it has more to lose than the `standing` and `labels` agreed to."""
    stakes = stakes_of(cell)
    with transaction.atomic():
        if _standing(lock_cell(cell.pk)) != standing or stakes.labels > labels * LABELS_MAY_GROW:
            raise Conflict("cell_moved", "The cell is no longer as you saw it. Read again what would end.")
        if not (restart or stakes.revocable):
            raise Conflict("not_certified", "The cell has no certificate to revoke.")
        (revocation.restart if restart else revocation.revoke)(cell, actor=actor, note=note)
    return stakes


def _standing(cell: Cell) -> str:
    runs = live_candidacies().filter(cell=cell).order_by("id").values_list("pk", "frozen_at", "certificate_id")
    return " ".join(f"{pk}.{int(frozen is not None)}.{certificate or 0}" for pk, frozen, certificate in runs)
