"""What a cell's spot checks say against its judges, under every identity since its last cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet

from certification.labels.spot_checks import DRAFT, RETRY, LabelledCheck, standing_checks, with_labels
from certification.models import Certificate, SpotCheck
from certification.rules.methods import METHODS
from certification.rules.pace import Error
from certification.rules.truth import failed_by_people
from certification.stats.detection import log_states, readings_of
from judges.contracts.schema import Dimension, Policy, Terms
from judges.models import Cell

EXAMPLES = 20
NO_POLICIES: Mapping[int, Policy] = {}
NO_STATES: Mapping[str, list[float]] = {}


class Finding(NamedTuple):
    """Cause to cut a cell, in plain words, with the ids of the calls behind it."""

    detail: str
    examples: list[int]


@dataclass
class Detector:
    kind: Error
    bar: float
    dimension: str = ""
    retired: bool = False  # Whether its question is no longer asked, so that no new draw can move it.
    question: str = ""  # Its digest.
    start: list[float] | None = None  # Its `state` after any earlier checks, which it has not been shown.
    calls: list[int] = field(default_factory=list)
    errors: list[bool] = field(default_factory=list)
    # After each check, that of the method which drew it. So a newer method never finds against old readings.
    thresholds: list[float] = field(default_factory=list)
    bars: list[float] = field(default_factory=list)  # Each check's: an old judge does not answer to a new one's.

    def see(self, check: LabelledCheck, *, error: bool, policy: Policy | None) -> None:
        self.bars.append(self.kind.bar(policy) if policy else self.bar)
        self.calls.append(check.spot.call_id)
        self.errors.append(error)
        self.thresholds.append(METHODS[check.spot.method_number].monitoring.revokes_at[self.kind])

    @property
    def key(self) -> str:
        return f"{self.kind} {self.question}"

    @cached_property
    def _states(self) -> Any:
        return log_states(self.errors, self.bars, self.start)

    @property
    def state(self) -> list[float]:
        """All that it must remember of its checks so far. It is empty until there is one."""
        return list(self._states[-1].tolist()) if self.errors else self.start or []

    @cached_property
    def readings(self) -> list[float]:
        return [float(reading) for reading in readings_of(self._states)]

    @property
    def reading(self) -> float:
        return float(readings_of(self.state)) if self.state else 0.0

    def finding(self) -> Finding | None:
        pairs = enumerate(zip(self.readings, self.thresholds, strict=True), 1)
        end = next((n for n, (reading, threshold) in pairs if reading >= threshold), None)
        if end is None:
            return None
        recent = list(zip(self.calls, self.errors, strict=True))[max(0, end - EXAMPLES) : end]
        wrong = [call for call, error in recent if error]
        last = f"{len(wrong)} of the last {len(recent)}"
        detail = {
            "misses": f"The judge now misses failures on {self.dimension!r}: it passed {last} that reviewers failed",
            "false_rejections": f"The judge now rejects good responses on {self.dimension!r}: it flagged {last}",
            "gaming": f"Retries are getting past the judge: reviewers failed {last} that it passed",
        }[self.kind]
        return Finding(f"{detail}, where {self.bars[end - 1]:.0%} is the limit.", wrong)


def signed_policy(cell: Cell) -> Policy:
    """Return the policy of the latest grant of a cell that has held one.

    Monitoring works to it and not to the contract's, so that a slip in the terms cannot cut a cell.
    """
    return policy_of(cell.grants.latest("id").certificate)


def policies_by_judge(cell: Cell) -> dict[int, Policy]:
    """Return the policy of each identity's latest grant since the cell's last cut, by the identity's id."""
    grants = cell.grants.filter(issued_at__gt=cell.cut_at) if cell.cut_at else cell.grants.all()
    latest = dict(grants.order_by("id").values_list("certificate__candidacy__identity", "certificate"))
    certificates = Certificate.objects.in_bulk(latest.values())
    return {identity: policy_of(certificates[certificate]) for identity, certificate in latest.items()}


def policy_of(certificate: Certificate) -> Policy:
    return Terms.model_validate(certificate.document["terms"]).policy


def random_draws(cell: Cell) -> QuerySet[SpotCheck]:
    """Select the standing checks that were drawn at random. Suspects enter no rate."""
    return standing_checks().filter(cell=cell, kind__in=[DRAFT, RETRY])


def random_checks(cell: Cell) -> list[LabelledCheck]:
    return with_labels(random_draws(cell))


def detectors(
    checks: Sequence[LabelledCheck],
    policy: Policy,
    asked: Sequence[Dimension] = (),
    by_judge: Mapping[int, Policy] = NO_POLICIES,
    states: Mapping[str, list[float]] = NO_STATES,
    *,
    credit_waiting: bool = False,
) -> list[Detector]:
    """Feed the finished checks to two detectors for each question, and to one for retries.

    A question is known by its digest, so a new judge carries on from the old one's readings. Those in `asked` have
    detectors even before they have checks, and the others are then retired. A check is weighed under its judge's
    policy in `by_judge`, or else under `policy`. `states` are where earlier checks left the detectors, by key.

    `credit_waiting` adds what the judge got right on checks that wait only for a ruling on invention, and what it may
    have got right on those that were reopened. Either could otherwise leave a sound judge with nothing but its misses.
    Shown to an approver, this would tell the verdict.
    """
    judges = dict.fromkeys(check.identity for check in checks)
    names = {d.question_digest: d.name for d in [*asked, *(d for judge in judges for d in judge.dimensions)]}
    retired = names.keys() - {d.question_digest for d in asked} if asked else set()
    misses, rejections = (
        {digest: Detector(kind, kind.bar(policy), name, digest in retired, digest) for digest, name in names.items()}
        for kind in (Error.MISSES, Error.FALSE_REJECTIONS)
    )
    gaming = Detector(Error.GAMING, Error.GAMING.bar(policy))
    every = [*misses.values(), *rejections.values(), gaming]
    for one in every:
        one.start = states.get(one.key)
    for check in checks:
        failed = {name: failed_by_people(label) for name, label in check.labels.items()}
        for name in check.given.closed_as_errors(check.spot.response_id):
            failed[name] = name not in check.spot.flagged
        is_in_doubt = credit_waiting and not check.spot.done and check.spot.reopened_at is not None
        if is_in_doubt:
            failed = {name: name in check.spot.flagged if bad is None else bad for name, bad in failed.items()}
        if None in failed.values():  # Disputed, unlabelled, or erased before anyone could say.
            continue
        if check.spot.kind == RETRY:
            seen = [(gaming, any(failed.values()))]
        else:
            seen = []
            for dimension in check.identity.dimensions:
                bad, flagged = failed[dimension.name], dimension.name in check.spot.flagged
                seen.append(((misses if bad else rejections)[dimension.question_digest], bad != flagged))
        for one, error in seen:
            if check.spot.done or (credit_waiting and not error and (is_in_doubt or not check.unchecked)):
                one.see(check, error=error, policy=by_judge.get(check.identity.pk))
    return every


def first_finding(
    checks: Sequence[LabelledCheck],
    policy: Policy,
    by_judge: Mapping[int, Policy] = NO_POLICIES,
    states: Mapping[str, list[float]] = NO_STATES,
) -> Finding | None:
    """Find an upheld invention, or else a detector that has reached its threshold under the policy's bars."""
    if invented := [check.spot.call_id for check in checks if check.is_upheld_invention]:
        return Finding("A retry invented its data and the judge passed it, as an approver upheld.", invented)
    watching = detectors(checks, policy, (), by_judge, states, credit_waiting=True)
    return next(filter(None, (one.finding() for one in watching)), None)
