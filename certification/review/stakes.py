"""What a settlement may cost the cells on its surface, and what it did cost. Neither tells a verdict beforehand."""

from collections import defaultdict
from collections.abc import Collection

from pydantic import BaseModel

from certification.labels.spot_checks import standing_checks
from certification.lifecycle.candidacies import current_candidacies
from certification.lifecycle.cuts import labels_lost_in_a_cut
from certification.models import BridgePick, Dispute, FrameRow
from core.prose import count
from core.sql import one_of
from judges.cells import cells

Standings = dict[str, tuple[int, int | None]]  # Each cell's candidacy, and its certificate.


class Losses(BaseModel):
    decertified: list[str] = []  # The cells whose certificate was withdrawn, and so any grant revoked.
    cut: list[str] = []  # The cells that start again from nothing.

    @property
    def in_words(self) -> str:
        sentences = [f"{cell} has lost its certificate, and any grant is revoked." for cell in self.decertified]
        return " ".join(sentences + [f"{cell} starts again, on responses first seen from now on." for cell in self.cut])

    def in_full(self, at_stake: dict[str, int]) -> str:
        """Add the sizes of the cuts, which can be counted only beforehand."""
        sizes = [f"{cell} has lost {count(at_stake[cell], 'label')}." for cell in self.cut if cell in at_stake]
        return " ".join([self.in_words, *sizes])


def warnings_on(responses: Collection[int]) -> dict[int, list[str]]:
    """Say what settling each response could end. A draft and a retry are warned of alike."""
    found, among = defaultdict(list), one_of("response_id", responses)
    for response, cell in standing_checks().filter(among).values_list("response_id", "cell__name").distinct():
        found[response].append(
            f"This is a spot check of {cell}. If it is a retry that the judge passed, settling it as invented revokes "
            "any grant at once, and the cell starts again from nothing. Any other error adds to its detectors."
        )
    for picks in (FrameRow.objects, BridgePick.objects):
        signed = picks.filter(among, candidacy__current=True).exclude(candidacy__certificate=None)
        for response, cell in signed.values_list("response_id", "candidacy__cell__name"):
            found[response].append(
                f"The certificate of {cell} may rest on this response. If your ruling undoes its pass, any grant is "
                "revoked at once. The labels are kept."
            )
    return found


def labels_at_stake(dispute_ids: Collection[int]) -> dict[int, dict[str, int]]:
    """Count, for each dispute, the labels of each cell that its ruling could cut."""
    responses = dict(Dispute.objects.filter(pk__in=dispute_ids).values_list("pk", "response_id"))
    checks = set(standing_checks().filter(response__in=responses.values()).values_list("response_id", "cell_id"))
    labels = {cell: labels_lost_in_a_cut(cell) for cell in cells().filter(pk__in=[pk for _, pk in checks])}
    return {
        dispute: {cell.name: lost for cell, lost in labels.items() if (response, cell.pk) in checks}
        for dispute, response in responses.items()
    }


def at_stake_in_words(at_stake: dict[str, int]) -> list[str]:
    return [f"If {cell} starts again, {count(lost, 'label')} stop counting for it." for cell, lost in at_stake.items()]


def standings_on(surface_id: int) -> Standings:
    rows = current_candidacies().filter(cell__surface=surface_id).values_list("cell__name", "pk", "certificate_id")
    return {cell: (candidacy, certificate) for cell, candidacy, certificate in rows}


def losses_since(before: Standings, surface_id: int) -> Losses:
    now = standings_on(surface_id)
    return Losses(
        decertified=sorted(cell for cell, (_, certificate) in before.items() if certificate and not now[cell][1]),
        cut=sorted(cell for cell, (candidacy, _) in before.items() if now[cell][0] != candidacy),
    )
