"""The sections of the cell page, each gathered by one function."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from certification.evidence.dossier import Dossier
from certification.evidence.report import CellStatus
from certification.labels.spot_checks import owed_checks
from certification.rules.gate import State
from certification.rules.noticing import delay
from certification.rules.pace import Monitoring
from grants.models import latest_grant
from grants.monitoring.detectors import Detector, detectors, policies_by_judge, random_checks, signed_policy
from grants.monitoring.moving import monitoring_status
from grants.monitoring.neglect import debt_of
from grants.monitoring.pacing import raised_among
from judgecert.web import charts
from judgecert.web.examples import confusion
from judgecert.web.histograms import histogram
from judges.calls.matching import explain_mismatch
from judges.contracts.schema import Policy
from judges.models import Call, Cell, Use

Panel = dict[str, Any]

STEPS = {
    "Soak": (State.SOAKING, State.SATURATED, State.RETIRED),
    "Soak approval": (State.AWAITING_SOAK_APPROVAL,),
    "Blind review": (State.REVIEWING, State.REJECTED, State.INCONCLUSIVE),
    "Confirmation": (State.AWAITING_CONFIRMATION,),
    "Certified": (State.CERTIFIED,),
}
SUCCESSOR_STEPS = ("Scoring", "Soak approval", "Blind review", "Confirmation", "Cut-over")
STOPS = (State.SATURATED, State.REJECTED, State.INCONCLUSIVE, State.RETIRED)
RECENT_MISMATCHES = 500
DROP = {"misses": 0.6, "false_rejections": 0.4, "gaming": 0.6}  # The error rates that the page asks about.


def steps(state: str, *, successor: bool = False) -> list[tuple[str, str]]:
    at = next(index for index, states in enumerate(STEPS.values()) if state in states)
    here = "done" if state == State.CERTIFIED and not successor else "stopped" if state in STOPS else "now"
    names = SUCCESSOR_STEPS if successor else STEPS
    return [(name, "done" if index < at else here if index == at else "ahead") for index, name in enumerate(names)]


def dimensions(dossier: Dossier, status: CellStatus) -> Iterator[Panel]:
    counts, bars = dossier.method.counts(dossier.sample, dossier.prefix.outcome), dossier.bars
    bridged = dossier.prefix.bridge is not None  # Then a chart of its frame alone would not show its bounds.
    for column, dimension in enumerate(dossier.dimensions):
        yield {
            "spec": dimension,
            "report": status.dimensions.get(dimension.name),
            "provisional": status.provisional.get(dimension.name),
            "histogram": histogram(dimension.scale, dossier.tally.dimensions[dimension.name]),
            "bounded": not dossier.bridge_waiting if bridged else bool(dossier.prefix.rows),
            "catch": not bridged and charts.band(counts.catch.of(column), bars.min_catch),
            "false_rejection": not bridged and charts.band(counts.false_rejection.of(column), bars.max_false_rejection),
            "confusion": confusion(dossier, dimension.name) if dossier.prefix.rows else None,
        }


def mismatches(cell: Cell) -> list[Panel]:
    latest = Call.objects.filter(cell=cell, use=Use.MISMATCH).order_by("-id")[:RECENT_MISMATCHES]
    rows = list(latest.values_list("mismatch", "model", "received_at"))
    last_seen = {(cause, model): at for cause, model, at in reversed(rows)}
    return [
        {"calls": calls, "last": last_seen[cause, model], "remedy": explain_mismatch(cause, model=model, cell=cell)}
        for (cause, model), calls in Counter((cause, model) for cause, model, _ in rows).most_common(10)
    ]


def monitoring(dossier: Dossier) -> Panel | None:
    """Gather what monitoring shows and is owed, for a cell that holds a grant or has checks standing from one."""
    cell = dossier.candidacy.cell
    checks, waiting, grant = random_checks(cell), owed_checks().filter(cell=cell).count(), latest_grant(cell)
    if grant is None or (grant.revoked_at and not checks and not waiting):
        return None
    policy, rules = signed_policy(cell), grant.monitoring
    watching = detectors(checks, policy, dossier.dimensions, policies_by_judge(cell))
    return {
        "live": None if grant.revoked_at else monitoring_status(grant, watching),
        "two_speeds": bool(rules.raised_from),
        "quiet": rules.pace(policy),
        "waiting": waiting,
        "suspension_due": debt_of(cell).deadline,
        "detectors": [_detector(one, dossier, rules, policy) for one in watching],
    }


def _detector(detector: Detector, dossier: Dossier, rules: Monitoring, policy: Policy) -> Panel:
    """Chart a detector, with how long a drop would take to notice if the cell's review shows how often it is fed."""
    share = 0.0 if detector.dimension else 1.0
    if rates := dossier.rates.get(detector.dimension):
        catch, wrong = rates["catch"].n, rates["false_rejection"].n
        share = (catch if detector.kind == "misses" else wrong) / max(1, catch + wrong)
    error_rate = max(DROP[detector.kind], min(0.9, detector.bar + 0.25))
    return {
        "detector": detector,
        "chart": charts.readings(detector.readings, rules.revokes_at[detector.kind]),
        "raised": bool(raised_among([detector], rules)),
        "error_rate": error_rate,
        "delay": delay(rules, policy, detector.kind, rate=error_rate, share=round(share, 3)),
    }
