"""How a grant is monitored, and moving it to a newer method's rules. Its certificate is not touched."""

from collections.abc import Iterator, Sequence
from datetime import date

from django.db import transaction
from pydantic import BaseModel

from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.separation import require_approver
from certification.rules.methods import METHODS, NEWEST
from certification.rules.pace import Error, Pace
from core.errors import Conflict, Refusal
from core.ledger.writing import record
from core.models import User
from core.prose import words
from grants.models import Grant, live_grant
from grants.monitoring.carrying import present_detectors
from grants.monitoring.detectors import Detector, policy_of
from grants.monitoring.pacing import pacing
from judges.cells import lock_cell
from judges.contracts.schema import Policy
from judges.models import Cell


class Move(BaseModel):
    """What moving to a newer method would change."""

    method: int
    changes: list[str]
    warnings: list[str]


class MonitoringStatus(BaseModel):
    method: int
    drafts_a_day: int
    retries_a_day: int
    suspects_a_week: int
    raised: list[Error]
    noticed_until: date | None  # The last day whose calls a notice quickens, while it does.
    move: Move | None


def monitored_grant(cell: Cell) -> Grant:
    if grant := live_grant(cell):
        return grant
    raise Conflict("not_granted", "The cell holds no grant, so no spot checks are being drawn.")


def monitoring_status(grant: Grant, watching: Sequence[Detector] | None = None) -> MonitoringStatus:
    """Report the grant's present pace. `watching` spares loading its detectors again."""
    policy = policy_of(grant.certificate)
    watching = present_detectors(grant) if watching is None else watching
    now = pacing(grant, grant.monitoring, policy, watching)
    return MonitoringStatus(
        method=grant.method_number,
        drafts_a_day=now.pace.drafts,
        retries_a_day=now.pace.retries,
        suspects_a_week=now.pace.a_week.suspects,
        raised=sorted(now.raised),
        noticed_until=now.noticed_until,
        move=_move(grant, NEWEST.number, policy, watching) if grant.method_number < NEWEST.number else None,
    )


@transaction.atomic
def move_grant(cell: Cell, *, method: int, approver: User, note: str) -> bool:
    """Monitor the cell's grant by this method from now on. Returns False if it already was."""
    cell = lock_cell(cell.pk)
    grant = monitored_grant(cell)
    if method not in METHODS:
        raise Refusal("unknown_method", f"There is no method {method}. The newest is {NEWEST.number}.")
    if method < grant.method_number:
        raise Conflict("older_method", f"The grant is monitored by method {grant.method_number}, and cannot move back.")
    if method == grant.method_number:
        return False
    require_approver(candidacy_of(cell), approver)
    moved = {"grant": grant.pk, "before": grant.method_number, "method": method, "note": note}
    record("monitoring.moved", actor=approver.name, subject=cell.name, **moved)
    grant.method_number = method
    grant.save(update_fields=["method_number"])
    return True


def _move(grant: Grant, method: int, policy: Policy, watching: Sequence[Detector]) -> Move:
    old, new = grant.monitoring, METHODS[method].monitoring
    fastest = new.pace(policy, noticed=True, raised=list(Error))
    quiet, was = (rules.pace(policy).a_week.total for rules in (new, old))
    thresholds = ((error, new.revokes_at[error], old.revokes_at[error]) for error in Error)
    changes = [
        f"A quiet week has {quiet:,} spot checks, where it had {was:,}.",
        f"A notice, for {new.notice_days} days, or a raised detector brings up to {_a_day(fastest)}.",
        *(f"A detector of {words(e)} revokes at {now:,}, not {then:,}." for e, now, then in thresholds if now != then),
        "The certificate, the detectors' readings and the checks that are owed all stay. It cannot be moved back.",
    ]
    return Move(method=method, changes=changes, warnings=list(_warnings(grant, method, policy, watching)))


def _warnings(grant: Grant, method: int, policy: Policy, watching: Sequence[Detector]) -> Iterator[str]:
    rules = METHODS[method].monitoring
    for one in watching:
        if not one.retired and one.reading >= (threshold := rules.revokes_at[one.kind]):
            yield (
                f"The detector of {words(one.kind)} on {one.dimension!r} reads {one.reading:,.0f}, and would revoke at "
                f"{threshold:,}. Moving cuts nothing, but the first new check that reaches it may cut the cell."
            )
    if (pace := pacing(grant, rules, policy, watching).pace) != rules.pace(policy):
        yield f"It would not start quiet, but at {_a_day(pace)}."


def _a_day(pace: Pace) -> str:
    return f"{pace.drafts:,} first drafts and {pace.retries:,} retries a day"
