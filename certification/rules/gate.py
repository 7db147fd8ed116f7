"""The gate itself: one pure function from evidence and terms to a state and the next step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from certification.rules.absence import Probing
from certification.rules.certificate import SoakFigures
from certification.rules.methods import Method
from certification.stats.discrimination import Outcome
from certification.stats.soak import Where
from core.accounts.roles import Role
from core.prose import beside, count, percent
from judges.contracts.schema import Policy, Terms


class State(StrEnum):
    SOAKING = "soaking"
    SATURATED = "saturated"
    AWAITING_SOAK_APPROVAL = "awaiting_soak_approval"
    REVIEWING = "reviewing"
    AWAITING_CONFIRMATION = "awaiting_confirmation"
    CERTIFIED = "certified"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"
    RETIRED = "retired"


class Standing(NamedTuple):
    state: State
    next_step: str
    awaits: Role | None = None  # Whose move it is.


@dataclass(frozen=True)
class Soak:
    n: int
    effective_n: float
    required_n: int
    effective_groups: float
    days: int
    unscored_share: float
    saturated: dict[str, Where] = field(default_factory=dict)


@dataclass(frozen=True)
class Review:
    outcome: Outcome
    counted: int
    frame_size: int
    disputes: int = 0
    unchecked: int = 0  # Counted failures that wait for a second person. The outcome is not final over them.
    outliers_waiting: int = 0
    bridge_waiting: int = 0
    shortfall: str = ""  # Which rate is proved to be on the wrong side of its bar or, if none is, furthest from proof.


class Scoring(NamedTuple):
    """How far a new judge is with the responses that it was asked to score."""

    unscored: int = 0
    staged: bool = False  # Then they are its only traffic.
    rows: int = 0  # Earlier judges' rows that are left off the bridge, for want of companions.
    calls: int = 0  # That would bring some of them in.


@dataclass(frozen=True)
class Evidence:
    method: Method
    soak: Soak
    review: Review | None = None  # None until the soak is approved.
    probes: dict[str, Probing] = field(default_factory=dict)
    scoring: Scoring = field(default_factory=Scoring)
    declined: bool = False
    confirmed: bool = False


FIRST_STEP = "A producer must report this judge's live calls."
SATURATED_AT = {
    "ceiling": "passes nearly everything (ceiling)",
    "floor": "fails nearly everything (floor)",
    "mark": "has nearly all its scores piled at the pass mark",
}


def assess(evidence: Evidence, terms: Terms) -> Standing:
    """Say where this evidence leaves a cell under these terms, and why."""
    if terms.retired:
        return Standing(State.RETIRED, "The cell is retired. An operator can bring it back in the contract.")
    shortfall = soak_shortfall(evidence.soak, terms.policy, evidence.method)
    if evidence.review is None:
        standing = _before_review(shortfall, evidence)
        return standing._replace(next_step=" ".join([standing.next_step, *_bridge_advice(evidence.scoring)]))
    if shortfall:
        return shortfall
    review = evidence.review
    if held := _ending(evidence, review) or _unfinished(evidence, review, terms.policy):
        return held
    return _passed(evidence) if review.outcome == Outcome.PASSED else _undecided(review)


def _before_review(shortfall: Standing | None, evidence: Evidence) -> Standing:
    if evidence.scoring.staged and evidence.scoring.unscored:
        return Standing(State.SOAKING, _score_step(evidence.scoring), Role.OPERATOR)
    if evidence.scoring.staged and not evidence.soak.n:
        step = "A producer must report the present judge's live calls, from which the successor's sample is drawn."
        return Standing(State.SOAKING, step, Role.PRODUCER)
    step = "An approver must check the sample's breadth and approve it."
    return shortfall or Standing(State.AWAITING_SOAK_APPROVAL, step, Role.APPROVER)


def _score_step(scoring: Scoring) -> str:
    return f"An operator must have the judge score {count(scoring.unscored, 'wanted response')}."


def _bridge_advice(scoring: Scoring) -> Iterator[str]:
    if scoring.unscored and not scoring.staged:
        yield f"To build on the old labels, first have this judge score {count(scoring.unscored, 'wanted response')}."
    if scoring.calls:
        yield f"About {count(scoring.calls, 'more live call')} would bring more of the old labels into the bridge."
    elif scoring.rows:
        labels = count(scoring.rows, "old label is", "old labels are")
        yield f"{labels} left off the bridge: too little unused traffic is like theirs."


def soak_shortfall(soak: Soak, policy: Policy, method: Method) -> Standing | None:
    """Say what the soak still lacks, if anything."""
    if soak.n == 0:
        return Standing(State.SOAKING, FIRST_STEP, Role.PRODUCER)
    if soak.saturated:
        name, where = next(iter(soak.saturated.items()))
        step = f"An operator must change the judge or its scale: {name!r} {SATURATED_AT[where]}."
        return Standing(State.SATURATED, step, Role.OPERATOR)
    if soak.unscored_share > policy.max_unscored:
        step = (
            f"A producer must mend the judge's scores: {beside(soak.unscored_share, policy.max_unscored)} cannot be "
            f"read, and at most {percent(policy.max_unscored)} may be unscored."
        )
    elif groups_are_short(soak, method):
        step = (
            "A producer must report calls from more groups: these amount to "
            f"{math.floor(soak.effective_groups)}, and {method.min_groups} are needed."
        )
    elif soak.effective_n < soak.required_n:
        more = math.ceil((soak.required_n - soak.effective_n) * soak.n / max(1, soak.effective_n))
        step = f"A producer must report about {count(more, 'more live call')}."
    elif soak.days < policy.min_days:
        step = f"A producer must report live calls on {count(policy.min_days - soak.days, 'more day')}."
    else:
        return None
    return Standing(State.SOAKING, step, Role.PRODUCER)


def groups_are_short(soak: Soak | SoakFigures, method: Method) -> bool:
    """Say whether it is groups that the soak lacks. While each call is a group of its own, it only lacks calls."""
    lacks_only_calls = soak.effective_groups == soak.n and soak.effective_n < soak.required_n
    return soak.effective_groups < method.min_groups and not lacks_only_calls


def _ending(evidence: Evidence, review: Review) -> Standing | None:
    if evidence.declined:
        return _rejected("An approver declined to confirm.")
    if review.outcome == Outcome.REJECTED and not review.unchecked:
        return _rejected(review.shortfall)
    for name, probing in evidence.probes.items():
        if probing.outcome == Outcome.REJECTED:
            return _rejected(f"Probes show that invention can get past {name!r}.")
    if review.outcome == Outcome.INCONCLUSIVE and not review.unchecked:
        return _undecided(review)
    return None


def _undecided(review: Review) -> Standing:
    said = [f"{review.counted:,} labels decided nothing.", review.shortfall]
    step = " ".join([*filter(None, said), "An operator must raise max_labels or improve the judge."])
    return Standing(State.INCONCLUSIVE, step, Role.OPERATOR)


def _rejected(because: str) -> Standing:
    step = f"{because} An operator must improve the judge, change the terms or restart the cell."
    return Standing(State.REJECTED, step, Role.OPERATOR)


def _unfinished(evidence: Evidence, review: Review, policy: Policy) -> Standing | None:
    steps = [*_review_steps(review, evidence.scoring, policy), *_probe_steps(evidence)]
    return Standing(State.REVIEWING, " ".join(step for _, step in steps), steps[0][0]) if steps else None


def _review_steps(review: Review, scoring: Scoring, policy: Policy) -> Iterator[tuple[Role, str]]:
    if review.outcome == Outcome.OPEN:
        if review.bridge_waiting:
            yield Role.REVIEWER, f"Reviewers must label {count(review.bridge_waiting, 'more item')} for the bridge."
        elif scoring.staged and scoring.unscored:
            yield Role.OPERATOR, f"The sample ran out undecided. {_score_step(scoring)}"
        elif review.counted < min(review.frame_size, policy.max_labels):
            yield Role.REVIEWER, f"Reviewers must label more of the sample ({review.counted:,} counted so far)."
        elif review.counted < policy.max_labels:
            yield Role.PRODUCER, "A producer must report more live traffic: the sample ran out undecided."
        if review.disputes:
            yield Role.APPROVER, f"An approver must settle {count(review.disputes, 'dispute')}."
    elif review.outliers_waiting:
        yield Role.REVIEWER, f"Reviewers must label {count(review.outliers_waiting, 'more item')}."
    if review.unchecked:
        items = count(review.unchecked, "item")
        yield Role.REVIEWER, f"A second reviewer must label {items}, or an approver if there is none."


def _probe_steps(evidence: Evidence) -> Iterator[tuple[Role, str]]:
    for name, probing in evidence.probes.items():
        # Once signed, a pass stands until probes prove the opposite; one more miss does not undo it.
        if probing.outcome != Outcome.OPEN or evidence.confirmed:
            continue
        if probing.errored:
            inputs = count(probing.errored, "probe input")
            must = "must" if probing.too_many_errors else "can"
            yield (
                Role.PRODUCER,
                f"The judge gave an error on {inputs} for {name!r}, which a producer {must} score again.",
            )
        if probing.pairs_needed:
            pairs = count(probing.pairs_needed, "more probe pair")
            yield Role.PRODUCER, f"A producer must report {pairs} for {name!r}."


def _passed(evidence: Evidence) -> Standing:
    if evidence.confirmed and evidence.scoring.staged:
        return Standing(State.CERTIFIED, "An operator must apply its contract, to cut over.", Role.OPERATOR)
    if evidence.confirmed:
        return Standing(State.CERTIFIED, "The judge is certified for as long as it stays the same.")
    step = "An approver must read the evidence, then sign or decline."
    return Standing(State.AWAITING_CONFIRMATION, step, Role.APPROVER)
