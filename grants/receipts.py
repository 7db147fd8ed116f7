"""What an approver's answer did, in the words that pages and commands share."""

from certification.evidence.dossier import Dossier
from certification.lifecycle.candidacies import find_candidacy
from core.prose import count, words
from grants.status import grant_status
from judges.cells import find_cell
from judges.models import Cell


def soak_receipt(cell: Cell, *, successor: bool) -> str:
    dossier = Dossier(find_candidacy(find_cell(cell.name), successor=successor))
    if dossier.frozen:
        return f"The soak of {count(dossier.soak.n, 'call')} is approved, and review can begin."
    return f"The soak goes on until it is worth {count(dossier.soak.required_n, 'independent call')}."


def signature_receipt(cell: Cell, *, signed: bool, successor: bool) -> str:
    if not signed:
        return f"Declined. The {'successor' if successor else 'judge'} is not certified."
    if successor:
        return "Signed. The successor is certified, and waits for an operator to cut over."
    grant = grant_status(cell.name)
    if grant.status == "suspended":
        return f"Signed. The grant is issued, but suspended: {words(grant.reason or '')}."
    return "Signed. The grant is active." if grant.granted else "Signed. The judge is certified, without a grant."
