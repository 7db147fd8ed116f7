"""Which draft was delivered, and what a first draft and its retries add to a cell's counts. Plain functions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from certification.stats.outcomes import Stratum
from judges.contracts.schema import Dimension
from judges.scales import NumberScale, Score

Counts = dict[str, float]
SPENT = ("cost", "seconds")
ONCE = "once."  # Begins the counts that only one of a draft's cells holds, so that a surface can add its cells up.


class JudgedDraft(NamedTuple):
    """One cell's live call on one draft."""

    id: int
    cell_id: int
    identity_id: int | None
    response_id: int
    given_id: str
    retry_of: str
    at: datetime
    arrived: date
    metadata: dict[str, Any]
    fair: bool  # Whether it is evidence.
    granted: bool
    passed: int  # Dimensions.
    shortfalls: dict[str, float]  # Of the flagged ones.

    @property
    def verdict(self) -> Stratum:
        return Stratum.FLAGGED if self.shortfalls else Stratum.PASSED if self.passed else Stratum.UNSCORED


Draft = Mapping[int, JudgedDraft]  # By cell.


class Outcome(NamedTuple):
    counts: Counts
    delivered_call_id: int | None  # This judge's call on the draft that was delivered, if it saw that one.
    unresolved: bool


def first_draft_counts(call: JudgedDraft) -> Counts:
    """Count a first draft as if it was delivered as it stood."""
    counts: Counts = {"drafts": 1, call.verdict: 1}
    if call.metadata.get("picked"):
        counts["picked"] = 1
    if checks := call.metadata.get("checks"):
        counts["checked"] = 1
        if not all(checks.values()):
            counts[Stratum.FAILED_A_CHECK] = 1
        elif call.verdict == Stratum.FLAGGED:
            counts[Stratum.FLAGGED_PAST_CHECKS] = 1
    if call.granted:  # Judging without a grant is no cost of reflection.
        counts |= _spending("judge", [[call]]) | {"granted": 1, "drawable": int(call.verdict != Stratum.UNSCORED)}
    return counts


def outcome_of(call: JudgedDraft, drafts: Sequence[Draft]) -> Outcome | None:
    """Say what its retries change in a first draft's counts. None if there was nothing to reflect on."""
    first, *retries = drafts
    if not retries and not (call.granted and call.verdict == Stratum.FLAGGED):
        return None
    delivered = best_draft(drafts)
    counts: Counts = {"sent_back": int(bool(retries)), "replaced": int(delivered is not first)}
    counts |= _spending("producer", [draft.values() for draft in retries])
    if call is min(first.values(), key=lambda one: (not one.granted, one.cell_id)):
        counts |= {ONCE + name: value for name, value in counts.items()}

    counts |= _spending("judge", [[draft[call.cell_id]] for draft in retries if call.cell_id in draft])
    last = _by_the_same_judge(call, delivered)
    verdict = last.verdict if last else Stratum.UNSCORED
    if delivered is not first:
        retry = Stratum.PASSED_RETRY if verdict == Stratum.PASSED else Stratum.OTHER_RETRY
        counts |= {call.verdict: -1, Stratum(f"{call.verdict}_replaced"): 1, retry: 1}
    objecting = sorted(cell for cell, one in first.items() if _still_flags(one, delivered))
    unresolved = call.cell_id in objecting
    counts |= {"unresolved": int(unresolved), ONCE + "unresolved": int(call.cell_id in objecting[:1])}
    return Outcome({name: value for name, value in counts.items() if value}, last.id if last else None, unresolved)


def _by_the_same_judge(call: JudgedDraft, draft: Draft) -> JudgedDraft | None:
    return next((one for one in draft.values() if one.identity_id == call.identity_id), None)


def _still_flags(first: JudgedDraft, delivered: Draft) -> bool:
    last = _by_the_same_judge(first, delivered)
    return first.granted and last is not None and last.verdict == Stratum.FLAGGED


def as_drafts(first: Collection[JudgedDraft], retries: Iterable[JudgedDraft]) -> list[Draft]:
    """Group the calls on a first draft and on its retries, in order. A text that a cell judged twice is two drafts."""
    drafts: dict[tuple[int, int], dict[int, JudgedDraft]] = defaultdict(dict)
    times: Counter[tuple[int, int]] = Counter()
    for call in retries:
        times[call.response_id, call.cell_id] += 1
        drafts[call.response_id, times[call.response_id, call.cell_id]][call.cell_id] = call
    return [{call.cell_id: call for call in first}, *drafts.values()]


def best_draft(drafts: Sequence[Draft]) -> Draft:
    """Choose the draft that the client's loop delivers. A test holds the two together.

    A statement that data is missing wins, then the fewest failed checks, then the most dimensions passed under a grant,
    then the same flags by a smaller margin, then the earliest. With no grant at all, every judge has a say.
    """
    ungranted = not any(call.granted for draft in drafts for call in draft.values())

    def heard(draft: Draft) -> list[JudgedDraft]:
        return [call for call in draft.values() if call.granted or ungranted]

    def rank(draft: Draft) -> tuple[bool, int, int]:
        said = [call.metadata for call in draft.values()]
        failed = {name for one in said for name, passed in one.get("checks", {}).items() if not passed}
        return not any(one.get("absence") for one in said), len(failed), -sum(call.passed for call in heard(draft))

    def shortfalls(draft: Draft) -> dict[tuple[int, str], float]:
        return {(call.cell_id, name): gap for call in heard(draft) for name, gap in call.shortfalls.items()}

    best = drafts[0]
    for draft in drafts[1:]:
        own, to_beat = shortfalls(draft), shortfalls(best)
        nearer = own.keys() == to_beat.keys() and sum(own.values()) < sum(to_beat.values())
        if rank(draft) < rank(best) or (rank(draft) == rank(best) and nearer):
            best = draft
    return best


def shortfalls_of(dimensions: Iterable[Dimension], scores: Mapping[str, Score]) -> dict[str, float]:
    """Measure how far each flagged score is from passing, as a share of its scale. Only numbers have degrees."""
    flagged = ((d.name, d.scale) for d in dimensions if d.name in scores and d.scale.fails(scores[d.name]))
    return {
        name: abs(float(scores[name]) - scale.mark) / (scale.max - scale.min) if isinstance(scale, NumberScale) else 1
        for name, scale in flagged
    }


def added(*counts: Mapping[str, float], less: Mapping[str, float] | None = None) -> Counts:
    """Add counts up. Unlike a Counter's sum, this keeps those that are negative."""
    total: Counts = defaultdict(int)
    for one, sign in [*((one, 1) for one in counts), (less or {}, -1)]:
        for name, value in one.items():
            total[name] += sign * value
    return total


def _spending(side: str, drafts: Sequence[Iterable[JudgedDraft]]) -> Counts:
    """Count the producer's or the judge's calls, and what they spent. Any of a draft's calls may have reported it."""
    counts: Counts = {f"{side}.calls": len(drafts)}
    for calls in drafts:
        if usages := [call.metadata["usage"].get(side, {}) for call in calls if "usage" in call.metadata]:
            for what in SPENT:
                if known := [usage[what] for usage in usages if what in usage]:
                    counts = added(counts, {f"{side}.{what}": max(known), f"{side}.{what}.reported": 1})
    return counts
