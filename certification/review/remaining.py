"""How much is left, as the desk tells a reviewer. Counts alone: the odds of passing could sway a label."""

from typing import NamedTuple

from certification.evidence.dossier import Dossier
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import live_candidacies
from certification.models import Candidacy, Lease
from certification.review.backlog import load_owed, stored_forecast
from certification.review.offers import IN_REVIEW, offers
from certification.stats.discrimination import Outcome


class Progress(NamedTuple):
    spot_checks: int = 0
    done: int = 0
    low: int = 0
    high: int = 0  # 0 where nothing forecasts it.
    exact: bool = False


def progress_at(lease: Lease) -> Progress:
    """Count what the review or the spot checks that an item belongs to still need from its reviewer."""
    owed = owed_checks().filter(cell=lease.candidacy.cell_id)
    if owed.filter(response=lease.response_id).exists():
        return Progress(spot_checks=len({one.response_id for one in load_owed(owed) if one.is_for(lease.reviewer_id)}))
    candidacy = _under_review(lease)
    report = candidacy.report
    bridge = report.get("bridge") or {"waiting": 0, "disagreements": 0}
    done = report["labels_counted"] + max(0, bridge["disagreements"] - bridge["waiting"])
    if report["outcome"] != Outcome.OPEN:
        left = len({offer.response_id for offer in offers(Dossier(candidacy), lease.reviewer)})
        return Progress(done=done, low=left, high=left, exact=True)
    forecast = stored_forecast(candidacy)
    if not (forecast or bridge["waiting"]):
        return Progress(done=done)
    fewest = max(1, bridge["waiting"], report["outliers"]["picked"] - report["outliers"]["reviewed"])
    low, high = (forecast.low, forecast.high) if forecast else (0, 0)
    return Progress(done=done, low=max(fewest, low), high=max(fewest, high))


def _under_review(lease: Lease) -> Candidacy:
    """Find the review that an item serves. A bridge's row is leased under the earlier judge that it was drawn for."""
    own = lease.candidacy
    if own.is_live and own.state in IN_REVIEW:
        return own
    return live_candidacies().filter(cell=own.cell_id, state__in=IN_REVIEW).order_by("staged").first() or own
