"""What waits for one person, most urgent first. No task gives a rate, since reviewers read them too."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from enum import IntEnum, auto
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils import timezone

from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import Cause, live_candidacies
from certification.review.backlog import load_owed
from certification.review.disputes import open_disputes
from certification.rules.gate import State
from core.accounts.roles import READERS, Role
from core.models import User
from core.prose import count
from grants.models import Grant
from grants.monitoring.neglect import Debt
from grants.status import LatestGrant, latest_grants
from judgecert.web.filters import cell_url

NEWS_FOR = timedelta(days=7)  # After this, a revocation is only one more cell to look into.
LONG_AGO = datetime.min.replace(tzinfo=UTC)
REVOKED_BECAUSE: dict[str | None, str] = {
    Cause.IDENTITY_CHANGED: "the judge changed",
    Cause.TERMS_CHANGED: "its terms changed",
    Cause.MISMATCHED_CALL: "a live call came from another judge",
    Cause.EVIDENCE_CHANGED: "the evidence no longer passes",
    Cause.MONITORING: "spot checks found against the judge",
    Cause.PERSON: "someone turned it off",
    Cause.RESTARTED: "the cell was restarted",
}


class Rank(IntEnum):
    """First what stops reflection, then what one person can unblock for others, then the long work."""

    SUSPENSION = auto()
    REVOCATION = auto()
    DISPUTE = auto()
    LAST_STEP = auto()
    SOAK = auto()
    SPOT_CHECKS = auto()
    LABELS = auto()
    TROUBLE = auto()


# By a candidacy's state and the role that it awaits: the task's rank, text, action and page.
Moves = dict[tuple[str, str], tuple[Rank, str, str, str]]
STOPS = (State.SATURATED, State.REJECTED, State.INCONCLUSIVE)
TO_SIGN, TO_APPROVE = (State.AWAITING_CONFIRMATION, Role.APPROVER), (State.AWAITING_SOAK_APPROVAL, Role.APPROVER)
TO_LABEL = (State.REVIEWING, Role.REVIEWER)
MOVES: Moves = {
    TO_SIGN: (Rank.LAST_STEP, "The statistics pass.", "Read and sign", "confirmation"),
    TO_APPROVE: (Rank.SOAK, "The soak is complete.", "Check the sample", "soak-approval"),
    TO_LABEL: (Rank.LABELS, "Responses need labels.", "Review", "review"),
    **{(state, Role.OPERATOR): (Rank.TROUBLE, f"It is {state}.", "See why", "cell") for state in State},
}
SUCCESSORS_MOVES: Moves = {
    TO_SIGN: (Rank.LAST_STEP, "Its successor passes.", "Read and sign", "successor-confirmation"),
    TO_APPROVE: (Rank.SOAK, "Its successor is scored.", "Check the sample", "successor-soak-approval"),
    TO_LABEL: (Rank.LABELS, "Its successor needs labels.", "Review", "review"),
    (State.CERTIFIED, Role.OPERATOR): (
        Rank.LAST_STEP,
        "Its successor is certified, and waits to be applied.",
        "Cut over",
        "successor",
    ),
    **{
        (state, Role.OPERATOR): (Rank.SOAK, "Its successor has responses to score.", "See how", "successor")
        for state in (State.SOAKING, State.REVIEWING)
    },
    **{(state, Role.OPERATOR): (Rank.TROUBLE, f"Its successor is {state}.", "See why", "successor") for state in STOPS},
}


class Run(NamedTuple):
    """A live candidacy, with no more of it than can be read for every cell at once."""

    id: int
    cell_id: int
    cell: str
    staged: bool
    state: str
    awaits: str
    opened_at: datetime


class Site(NamedTuple):
    runs: list[Run]
    grants: dict[str, LatestGrant]


def read_site() -> Site:
    rows = live_candidacies().values_list("id", "cell_id", "cell__name", *Run._fields[3:])
    return Site([Run(*row) for row in rows], latest_grants())


class Task(NamedTuple):
    rank: Rank
    since: datetime  # Within a rank, the earliest comes first.
    cell: str
    text: str
    action: str
    page: str = "cell"

    @property
    def urgent(self) -> bool:
        return self.rank == Rank.SUSPENSION

    @property
    def url(self) -> str:
        if self.page == "review":
            return f"{reverse('review')}?{urlencode({'cell': self.cell})}"
        if self.page == "successor":
            return f"{cell_url(self.cell)}#successor"
        return cell_url(self.cell, self.page) if self.cell else reverse(self.page)


def tasks_for(user: User, site: Site) -> list[Task]:
    now, runs = timezone.now(), [run for run in site.runs if run.state != State.RETIRED]
    in_use = [(run, site.grants[run.cell]) for run in runs if not run.staged]
    tasks = [*_spot_checks(user, in_use, now)]
    if user.holds(Role.APPROVER) and (disputes := open_disputes().count()):
        tasks.append(Task(Rank.DISPUTE, now, "", f"{count(disputes, 'dispute')} to settle.", "Settle", "disputes"))
    if user.holds(Role.OPERATOR):
        tasks += _revocations([grant for run, grant in in_use if grant.cause and run.state != State.CERTIFIED], now)
        tasks += [task for _, grant in in_use for task in _producer_trouble(grant, now)]
    for run in runs:
        moves = SUCCESSORS_MOVES if run.staged else MOVES
        if user.holds(run.awaits) and (move := moves.get((run.state, run.awaits))):
            tasks.append(Task(move[0], run.opened_at, run.cell, *move[1:]))
    return sorted(tasks)


def _spot_checks(user: User, in_use: Sequence[tuple[Run, LatestGrant]], now: datetime) -> Iterator[Task]:
    """Ask a reviewer only for the checks that the queue would give them. The rest are for those who run the cell."""
    owed = defaultdict(list)
    for check in load_owed(owed_checks()):
        owed[check.cell_id].append(check)
    for run, grant in in_use:
        if (since := grant.debt.since) is None:
            continue
        theirs = [check for check in owed[run.cell_id] if user.holds(Role.REVIEWER) and check.is_for(user.pk)]
        their_debt = Debt(theirs[0].due_from if theirs else None, None)
        urgent = grant.is_live and their_debt.is_urgent(now)
        if theirs:
            rank, text = Rank.SUSPENSION if urgent else Rank.SPOT_CHECKS, _owing(len(theirs))
            yield Task(rank, since, run.cell, text + _suspension(their_debt, now) * urgent, "Review", "review")
        if not urgent and grant.is_live and grant.debt.is_urgent(now) and user.holds(*READERS):
            text = _owing(len(owed[run.cell_id])) + _suspension(grant.debt, now)
            yield Task(Rank.SUSPENSION, since, run.cell, text, "Open")


def _owing(checks: int) -> str:
    return f"{count(checks, 'spot check')} waiting." if checks else "No job has drawn its spot checks."


def _suspension(debt: Debt, now: datetime) -> str:
    return f" The grant is suspended {'until they are done' if debt.is_overdue(now) else f'on {debt.deadline:%d %b}'}."


def _revocations(revoked: Sequence[LatestGrant], now: datetime) -> Iterator[Task]:
    times = dict(Grant.objects.exclude(revoked_at=None).values_list("id", "revoked_at"))
    for grant in revoked:
        at = times[grant.id or 0] or now
        text = f"Its grant was revoked on {at:%d %b}: {REVOKED_BECAUSE.get(grant.cause, grant.cause)}."
        yield Task(Rank.REVOCATION if now - at < NEWS_FOR else Rank.TROUBLE, at, grant.cell, text, "See why")


def _producer_trouble(grant: LatestGrant, now: datetime) -> Iterator[Task]:
    troubles = ["The judge is failing to give scores."] * grant.failing
    for text in troubles + ["Producers report no random share."] * grant.unsampled:
        if grant.is_live:  # These are already stopped, so they come before those that only will be.
            yield Task(Rank.SUSPENSION, LONG_AGO, grant.cell, f"{text} The grant is suspended meanwhile.", "See why")
        else:
            yield Task(Rank.TROUBLE, now, grant.cell, text, "See why")
    if since := grant.silent_since(now):
        text = f"The grant is not being monitored: no call has been reported since {since:%d %b}."
        yield Task(Rank.SPOT_CHECKS, since, grant.cell, text, "See why")
