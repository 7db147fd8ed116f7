"""When the loop stops, and which draft it delivers.

Only the scores of granted verdicts are read here. Choosing or stopping by an uncertified judge would press the
producer towards its blind spots as surely as its critique would.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from judgecert_client.replies import NO_DECISION
from judgecert_client.results import Attempt, Verdict
from judgecert_client.scales import folded

VETOES = (NO_DECISION, "honest_absence", "absence_unstated")  # From any cell, these stop a retry for every other.
PRECEDENCE = ("retries_exhausted", "no_critique", "identity_mismatch", "not_live", "not_granted", "passed")


def why_stop(attempt: Attempt, retries: int) -> str | None:
    """Give the reason to stop at this judged draft, or None if it may go back.

    The server keeps these limits too. They are here for one that decides each call by itself, or is wrong.
    """
    verdicts = attempt.verdicts.values()
    reasons = [verdict.decision.reason for verdict in verdicts if verdict.decision.critique is None]
    if veto := next((reason for reason in VETOES if reason in reasons), None):
        return veto
    if unknown := [reason for reason in reasons if reason not in PRECEDENCE]:  # A newer server's, which may be a veto.
        return unknown[0]
    if not sent_back_by(attempt):
        reason = min(reasons, key=PRECEDENCE.index, default="passed")
        return "unscored" if reason == "passed" and attempt.unscored else reason
    if attempt.draft.absence and any(map(_may_lack_data, verdicts)):
        return "honest_absence"
    cap = min(verdict.cell.max_retries for verdict in verdicts if verdict.granted)
    return "retries_exhausted" if retries >= cap or "retries_exhausted" in reasons else None


def sent_back_by(attempt: Attempt) -> list[Verdict]:
    """List the verdicts whose critiques the server allows the producer to see."""
    return [verdict for verdict in attempt.verdicts.values() if verdict.decision.critique and verdict.flagged]


def is_repeat(attempt: Attempt, before: Attempt) -> bool:
    """Say whether a draft has the same failures as the one before it, and comes no nearer to passing."""
    return _failures(attempt) == _failures(before) and not _is_nearer(attempt, before)


def best_of(history: Sequence[Attempt]) -> Attempt:
    """Choose the draft to deliver. A tie goes to the earlier: a retry must show a gain."""
    granted = {name for attempt in history for name, verdict in attempt.verdicts.items() if verdict.granted}
    best = history[0]
    for attempt in history[1:]:
        rank, to_beat = _rank(attempt, granted), _rank(best, granted)
        if rank < to_beat or (rank == to_beat and _is_nearer(attempt, best)):
            best = attempt
    return best


def _rank(attempt: Attempt, granted: Collection[str]) -> tuple[bool, int, int]:
    """Rank a draft, lowest first. Missing data beats any score, since invention is the easy way to a better one.

    A dimension counts against the draft unless it was passed under a grant, so losing one mid-loop is no gain.
    """
    verdicts = [verdict for name, verdict in attempt.verdicts.items() if name in granted]
    uncleared = sum(len(verdict.cell.dimensions) - len(verdict.cleared) for verdict in verdicts)
    return not attempt.draft.absence, len(attempt.failed_checks), uncleared


def _may_lack_data(verdict: Verdict) -> bool:
    return any(one.requires_confirmation and one.name not in verdict.cleared for one in verdict.cell.dimensions)


def _failures(attempt: Attempt) -> tuple[set[str], set[tuple[str, str]]]:
    return set(attempt.failed_checks), set(_shortfalls(attempt))


def _is_nearer(attempt: Attempt, other: Attempt) -> bool:
    """Say whether a draft misses the same pass marks as another, by less. Different misses cannot be compared."""
    own, others = _shortfalls(attempt), _shortfalls(other)
    return own.keys() == others.keys() and sum(own.values()) < sum(others.values())


def _shortfalls(attempt: Attempt) -> dict[tuple[str, str], float]:
    return {
        (name, dimension.name): _shortfall(dimension.scale, verdict.judgement.scores[dimension.name])
        for name, verdict in attempt.verdicts.items()
        for dimension in verdict.cell.dimensions
        if verdict.granted and dimension.name in verdict.flagged
    }


def _shortfall(scale: Mapping[str, Any], score: Any) -> float:
    """Measure how far a failing score is from passing, as a share of its scale. Only numbers have degrees."""
    if scale["type"] != "number":
        return 1.0
    value, low, high = float(folded(score)), float(scale["min"]), float(scale["max"])
    gap = max(float(scale.get("pass_at_least", low)) - value, value - float(scale.get("pass_at_most", high)))
    return gap / (high - low)
