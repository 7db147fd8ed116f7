"""Keeping labels that repeat a judge out of a candidacy's count. The caller holds the cell's lock."""

from certification.evidence.dossier import Dossier
from certification.labels.holds import changed_imports, hold_echoes
from certification.labels.outvoting import reinstate_outvoted
from certification.labels.spot_checks import reopen_unlabelled_checks
from certification.models import Candidacy
from certification.stats.discrimination import Outcome


def screened_dossier(candidacy: Candidacy) -> Dossier:
    """Load the evidence, less any imported labels that turn out to repeat a judge."""
    _follow_holds(candidacy)
    dossier = Dossier(candidacy)
    imported, cell = dossier.labels.imported_responses(), candidacy.cell
    if imported and _is_due(dossier) and hold_echoes(cell.surface, dossier.dimensions, imported, openings=True):
        reinstate_outvoted(cell.surface)
        _follow_holds(candidacy)
        return Dossier(candidacy)
    return dossier


def _is_due(dossier: Dossier) -> bool:
    """Look when the frame is new or longer, and before any signature: a judge may report after its labels."""
    last = dossier.candidacy.report or {}
    never_screened = "imports" not in last  # The first release did not look.
    may_be_signed = dossier.candidacy.certificate_id is None and dossier.provisional.outcome == Outcome.PASSED
    return never_screened or may_be_signed or last["frame_size"] != len(dossier.frame)


def _follow_holds(candidacy: Candidacy) -> None:
    """Have an unsigned pass counted again if labels were held or attested since. A rejection stands."""
    latest = max((one.changed_at_entry for one in changed_imports(candidacy.cell.surface_id)), default=0)
    if latest == candidacy.holds_through_entry:
        return
    reopen_unlabelled_checks(candidacy.cell)
    if candidacy.certificate_id is None:
        if candidacy.decided_prefix and candidacy.decided_prefix["outcome"] == Outcome.PASSED:
            candidacy.decided_prefix = None
        candidacy.holds_through_entry = latest
        candidacy.save(update_fields=["decided_prefix", "holds_through_entry"])
