"""Whether applying a successor would hand it the grant, and why it did not."""

from datetime import datetime
from typing import NamedTuple

from certification.lifecycle.candidacies import find_candidacy
from certification.lifecycle.successors import why_not_cut_over
from certification.models import Candidacy
from certification.rules.certificate import SIGNATURE_LASTS
from grants.issuing import spot_checks_against
from judges.cells import UNGRANTABLE, why_ungrantable
from judges.contracts.drafts import contract_of
from judges.models import Cell


class Outlook(NamedTuple):
    """What applying a successor now, under the terms that it was staged with, would do."""

    hindrance: str  # Why its signature would not hold; "" if it would.
    until: datetime | None  # When its signature runs out.
    ungrantable: str | None  # Why it would take over with no grant.

    @property
    def sentence(self) -> str:
        if self.hindrance:
            return f"Applying it now would not cut over. {self.hindrance}"
        if self.ungrantable:
            return f"Applied by {self.until:%d %b %Y}, it keeps its certificate but has no grant: {self.ungrantable}."
        return f"Applying it cuts over with no gap in the grant, until {self.until:%d %b %Y, %H:%M %Z}."


def outlook_for(successor: Candidacy) -> Outlook:
    terms, certificate = successor.terms, successor.certificate
    return Outlook(
        hindrance=why_not_cut_over(successor, terms) or spot_checks_against(successor.cell, terms.policy),
        until=certificate.issued_at + SIGNATURE_LASTS if certificate else None,
        ungrantable=UNGRANTABLE.get(why_ungrantable(successor) or ""),
    )


def why_it_took_no_grant(staged: Candidacy, now: Candidacy) -> str:
    """Explain a change of judge that brought no grant, given the successor as it was staged and the new candidacy."""
    cell = now.cell
    if staged.identity_id != now.identity_id:
        other = staged.identity.fingerprint[:12]
        return f"Its successor is another judge, {other}, which stays staged unless this one is staged in its place."
    if now.certificate_id:
        return f"It keeps its certificate, but {UNGRANTABLE[why_ungrantable(cell) or '']}."
    hindrance = why_not_cut_over(staged, cell.terms) or spot_checks_against(cell, cell.terms.policy)
    restarted = now.opened_because if now.pk != staged.pk else ""
    return " ".join(filter(None, [hindrance, restarted, now.next_step]))


def contract_to_cut_over(cell: Cell) -> str:
    """Draft the contract that applies the cell's successor, and those that the same edit staged in other cells."""
    own = find_candidacy(cell, successor=True)
    others = Candidacy.objects.filter(staged=True, cell__judge=cell.judge_id).exclude(pk=own.pk)
    alike = [one for one in others.select_related("cell", "identity").order_by("id") if _same_edit(one, own)]
    return contract_of(cell, [own, *alike])


def _same_edit(other: Candidacy, own: Candidacy) -> bool:
    parts = ["judge", "rubric"] if other.cell.rubric_id == own.cell.rubric_id else ["judge"]
    return all(other.identity.document[part] == own.identity.document[part] for part in parts)
