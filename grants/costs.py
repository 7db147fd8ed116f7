"""What a change of contract discards in each cell, and what the cell needs next."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel

from certification.evidence.calls import counting_calls, first_calls
from certification.evidence.inheritance import could_inherit, last_framed
from certification.evidence.predecessors import bridge_is_open
from certification.evidence.tally import live_tally
from certification.labels.index import labelled_responses
from certification.lifecycle.candidacies import live_candidacies
from certification.models import Candidacy, Route
from certification.rules.gate import State
from certification.stats.soak import required_n
from core.prose import count, listing
from core.sql import one_of
from grants.models import Grant
from judges.models import Cell, Use

Need = Literal[
    "fingerprint", "order_digest", "fresh_traffic", "replay", "scoring", "soak_approval", "review", "signature"
]


class Cost(BaseModel):
    """What one cell loses. Nothing is deleted: what is lost stops counting."""

    cell: str
    grant: bool
    certificate: bool
    soak_calls: int
    soak_approval: bool
    labels: int  # In responses. With `replay` or `scoring` among the needs, they can count again.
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
            "scoring": "the new judge's scores on the wanted responses, which build on the old judge's evidence",
            "soak_approval": "a soak approval",
            "review": "a review",
            "signature": "a signature",
        }
        return [phrases[need] for need in self.needs]

    @property
    def lost(self) -> str:
        return listing(self.losses or ["nothing"])


class Holding(NamedTuple):
    """What a cell has at one moment."""

    candidacy: Candidacy
    successor: Candidacy | None
    revision: int
    grant: bool


def holdings(cells: Collection[Cell]) -> dict[int, Holding]:
    """Return what each of these locked cells has now, by its id."""
    by_id = {cell.pk: cell for cell in cells}
    these = one_of("cell_id", by_id)
    granted = set(Grant.objects.filter(these, revoked_at=None).values_list("cell_id", flat=True))
    found = {}
    for one in live_candidacies().filter(these).defer("decided_prefix", "report", "insights"):
        one.cell, found[one.cell_id, one.staged] = by_id[one.cell_id], one
        if one.current:
            one.identity = one.cell.identity
    return {
        pk: Holding(found[pk, False], found.get((pk, True)), cell.revision, pk in granted) for pk, cell in by_id.items()
    }


def cost_of(before: Holding, after: Holding) -> Cost:
    """Say what a cell lost between two moments. A successor that took over brings evidence of its own."""
    old, new = before.candidacy, after.candidacy
    new_judge, promoted = old.identity_id != new.identity_id, bool(new.staged_by)
    soak_calls = soak_size(old) if new_judge and not promoted else 0
    labels = _labelled(old) if new_judge and not (promoted and new.route != Route.FRAME) else 0
    return Cost(
        cell=new.cell.name,
        grant=before.grant and not after.grant,
        certificate=old.certificate_id is not None and new.certificate_id is None,
        soak_calls=soak_calls,
        soak_approval=old.soak_approval is not None and new.soak_approval is None,
        labels=labels,
        needs=[] if new.terms.retired else list(_needs(old, new, unlabelled=soak_calls - labels)),
        fingerprint=new.identity.fingerprint,
    )


def soak_size(candidacy: Candidacy) -> int:
    """Count the candidacy's evidence, reading only the calls that its tally has not reached."""
    tally = live_tally(candidacy)
    return tally.n + counting_calls(candidacy, Use.EVIDENCE).filter(id__gt=tally.last_call_id).count()


def _labelled(candidacy: Candidacy) -> int:
    """Count the labelled responses that the candidacy's judge has scored."""
    labelled = labelled_responses(candidacy.cell.surface_id, candidacy.identity.dimensions)
    return len(first_calls(candidacy, labelled, Use.EVIDENCE, Use.REPLAY, Use.RETRY)) if labelled else 0


def _needs(old: Candidacy, new: Candidacy, *, unlabelled: int) -> Iterator[Need]:
    cell, new_judge = new.cell, old.identity_id != new.identity_id
    if new_judge and cell.needs_fingerprint:
        yield "fingerprint"
    if new_judge and cell.identities.filter(fingerprint=cell.identity.fingerprint).count() > 1:
        yield "order_digest"
    if new.soak_approval is None:
        yield from _needs_from_the_soak_on(old, new, unlabelled)
    elif new_judge and new.state == State.REVIEWING:
        yield "review"
    if new.certificate_id is None:
        yield "signature"


def _needs_from_the_soak_on(old: Candidacy, new: Candidacy, unlabelled: int) -> Iterator[Need]:
    new_judge, framed = old.identity_id != new.identity_id, last_framed(new.cell)
    inherits = framed is not None and could_inherit(new.identity, framed)
    if new_judge and new.staged_by:  # It was a successor, and its sample is drawn.
        if new.state != State.AWAITING_SOAK_APPROVAL:
            yield "scoring"
    else:
        bridged = new_judge and bridge_is_open(new.cell)
        # Scores on the old judge's unlabelled traffic can stand in for a live soak.
        if not (bridged and unlabelled >= required_n(new.terms.policy.soak_margin)) and _lacks_traffic(new):
            yield "fresh_traffic"
        if inherits and new_judge:
            yield "replay"
        elif bridged:
            yield "scoring"
    yield "soak_approval"
    if not inherits:
        yield "review"


def _lacks_traffic(candidacy: Candidacy) -> bool:
    evidence = counting_calls(candidacy, Use.EVIDENCE)
    if not evidence.exists():  # The usual case, and it spares loading the statistics while cells are locked.
        return True
    wanted = required_n(candidacy.cell.terms.policy.soak_margin)
    return evidence[:wanted].count() < wanted
