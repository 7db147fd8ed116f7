"""What a change of contract discards in each cell, and what the cell needs next."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel

from certification.evidence.calls import counting_calls, first_calls
from certification.evidence.inheritance import could_inherit, last_framed
from certification.evidence.tally import live_tally
from certification.labels.index import labelled_responses
from certification.lifecycle.candidacies import current_candidacies
from certification.models import Candidacy
from certification.stats.soak import required_n
from core.prose import count, listing
from core.sql import one_of
from grants.models import Grant
from judges.models import Cell, Use

Need = Literal["fingerprint", "order_digest", "fresh_traffic", "replay", "soak_approval", "review", "signature"]


class Cost(BaseModel):
    """What one cell loses. Nothing is deleted: what is lost stops counting."""

    cell: str
    grant: bool
    certificate: bool
    soak_calls: int
    soak_approval: bool
    labels: int  # In responses. With `replay` among the needs, they can count again.
    needs: list[Need]
    fingerprint: str  # The cell's, after the change.

    @property
    def losses(self) -> list[str]:
        phrases = {
            "the grant": self.grant,
            "the certificate": self.certificate,
            f"the soak of {count(self.soak_calls, 'call')}": self.soak_calls,
            "the soak's approval": self.soak_approval,
            f"the labels on {count(self.labels, 'response')}": self.labels,
        }
        return [phrase for phrase, lost in phrases.items() if lost]

    @property
    def next_steps(self) -> list[str]:
        phrases: dict[Need, str] = {
            "fingerprint": f"the fingerprint {self.fingerprint} on every call",
            "order_digest": (
                "every producer on the new order of properties first: the fingerprint is the same, so only a call "
                "that carries `order_digest` shows which order it ran"
            ),
            "fresh_traffic": "fresh live traffic",
            "replay": "the new judge's scores on the last frame, which carry its labels over",
            "soak_approval": "a soak approval",
            "review": "a review",
            "signature": "a signature",
        }
        return [phrases[need] for need in self.needs]

    @property
    def lost(self) -> str:
        return listing(self.losses or ["nothing"])


class Holding(NamedTuple):
    """What a cell has before a change."""

    candidacy: Candidacy
    revision: int
    grant: bool


def holdings(cells: Collection[Cell]) -> dict[int, Holding]:
    """Return what each of these locked cells has now, by its id."""
    ids = [cell.pk for cell in cells]
    granted = set(Grant.objects.filter(one_of("cell_id", ids), revoked_at=None).values_list("cell_id", flat=True))
    candidacies = _candidacies(ids)
    return {cell.pk: Holding(candidacies[cell.pk], cell.revision, cell.pk in granted) for cell in cells}


def costs_since(before: dict[int, Holding], cells: Collection[Cell]) -> list[Cost]:
    """Return the cost to each cell that has lost something since `before` was taken."""
    changed = sorted((cell for cell in cells if cell.revision != before[cell.pk].revision), key=lambda cell: cell.name)
    after = holdings(changed)
    costs = (_cost(cell, before[cell.pk], after[cell.pk]) for cell in changed)
    return [cost for cost in costs if cost.losses or "fingerprint" in cost.needs]


def _candidacies(cell_ids: list[int]) -> dict[int, Candidacy]:
    rows = current_candidacies().filter(one_of("cell_id", cell_ids)).defer("decided_prefix", "report", "insights")
    return {candidacy.cell_id: candidacy for candidacy in rows}


def _cost(cell: Cell, before: Holding, after: Holding) -> Cost:
    old, new = before.candidacy, after.candidacy
    old.cell = new.cell = cell
    new.identity = cell.identity
    new_judge = old.identity_id != new.identity_id
    soak_calls = _soak_calls(old) if new_judge else 0
    return Cost(
        cell=cell.name,
        grant=before.grant and not after.grant,
        certificate=old.certificate_id not in (None, new.certificate_id),
        soak_calls=soak_calls,
        soak_approval=old.soak_approval is not None and new.soak_approval is None,
        labels=_labelled(old) if new_judge else 0,
        needs=[] if cell.terms.retired else list(_needs(new, new_judge=new_judge)),
        fingerprint=cell.identity.fingerprint,
    )


def _soak_calls(candidacy: Candidacy) -> int:
    """Count the candidacy's evidence, reading only the calls that its tally has not reached."""
    tally = live_tally(candidacy)
    return tally.n + counting_calls(candidacy, Use.EVIDENCE).filter(id__gt=tally.last_call_id).count()


def _labelled(candidacy: Candidacy) -> int:
    """Count the labelled responses that the candidacy's judge has scored."""
    labelled = labelled_responses(candidacy.cell.surface_id, candidacy.identity.dimensions)
    return len(first_calls(candidacy, labelled, Use.EVIDENCE, Use.REPLAY, Use.RETRY)) if labelled else 0


def _needs(candidacy: Candidacy, *, new_judge: bool) -> Iterator[Need]:
    cell = candidacy.cell
    if new_judge and cell.needs_fingerprint:
        yield "fingerprint"
    if new_judge and cell.identities.filter(fingerprint=cell.identity.fingerprint).count() > 1:
        yield "order_digest"
    if candidacy.soak_approval is None:
        if _lacks_traffic(candidacy):
            yield "fresh_traffic"
        framed = last_framed(cell)
        inherits = framed is not None and could_inherit(cell.identity, framed)
        if inherits and new_judge:
            yield "replay"
        yield "soak_approval"
        if not inherits:
            yield "review"
    yield "signature"


def _lacks_traffic(candidacy: Candidacy) -> bool:
    evidence = counting_calls(candidacy, Use.EVIDENCE)
    if not evidence.exists():  # The usual case, and it spares loading the statistics while cells are locked.
        return True
    wanted = required_n(candidacy.cell.terms.policy.soak_margin)
    return evidence[:wanted].count() < wanted
