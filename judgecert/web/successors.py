"""A cell's successor on its page."""

from certification.evidence.dossier import Dossier
from certification.lifecycle.candidacies import successor_of
from certification.lifecycle.status import successor_status
from grants.cut_overs import outlook_for
from judgecert.web import panels
from judgecert.web.bridges import bridge_panel, route_of
from judgecert.web.text_diffs import Edit, edit_of
from judges.contracts.differences import Difference, differences
from judges.models import Cell


def successor_panel(cell: Cell) -> panels.Panel | None:
    if (successor := successor_of(cell)) is None:
        return None
    status, dossier = successor_status(cell), Dossier(successor)
    return {
        "candidacy": successor,
        "status": status,
        "steps": panels.steps(status.state, successor=True),
        "edit": edit_in(dossier),
        "route": route_of(dossier),
        "bridge": bridge_panel(dossier),
        "bounds": dossier.rates if dossier.frozen and not dossier.bridge_waiting else None,
        "policy": dossier.terms.policy,
        "outlook": outlook_for(successor),
    }


def edit_in(dossier: Dossier) -> Edit:
    return edit_of(differences_in(dossier))


def differences_in(dossier: Dossier) -> list[Difference]:
    """Say how a successor and its terms differ from the cell's judge."""
    successor, cell = dossier.candidacy, dossier.candidacy.cell
    return [
        *differences(cell.identity.document, successor.identity.document),
        *differences(cell.terms.model_dump(), successor.terms.model_dump()),
    ]
