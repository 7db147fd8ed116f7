"""Drawing each finished day's spot checks. A watermark on the newest grant means that no call is looked at twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from certification.evidence.calls import counting_calls
from certification.evidence.outliers import suspects
from certification.labels.spot_checks import DRAFT, RETRY
from certification.models import SpotCheck
from certification.stats.detection import shifted
from core.ledger.writing import SYSTEM, record
from grants import webhooks
from grants.models import Grant
from grants.monitoring.detectors import signed_policy
from grants.monitoring.pacing import noticed_until, raised_now
from grants.monitoring.suspects import suspects_of_the_span
from judges.calls.withdrawing import withdrawal_under_way
from judges.cells import CLOCK_SKEW
from judges.models import TIMELY, Call, Cell, Identity, Use

COMPARED = 2000
MOST_TAG_VALUES = 20  # A tag with more is an id, not a mix.


def end_of_day(moment: datetime) -> datetime:
    return datetime.combine(moment.date() + timedelta(days=1), time(), moment.tzinfo)


def undrawn_calls(grant: Grant) -> QuerySet[Call]:
    """Find the calls of the grant's judge that no draw has considered."""
    return Call.objects.filter(identity=grant.identity, id__gt=grant.drawn_through)


def _granted_spans(cell: Cell) -> Iterator[tuple[datetime, datetime | None]]:
    """Give the start and any end of each grant that the cell has held since its last cut."""
    for issued_at, revoked_at in cell.grants.values_list("issued_at", "revoked_at"):
        if not (revoked_at and cell.cut_at and revoked_at <= cell.cut_at):
            yield issued_at - CLOCK_SKEW, revoked_at


def made_under_a_grant(cell: Cell) -> Q:
    """Build the filter for calls that are dated within one of those grants."""
    within = Q(pk__in=[])
    for start, end in _granted_spans(cell):
        within |= Q(at__gte=start) & (Q(at__lte=end) if end else Q())
    return within


def is_dated_under_a_grant(cell: Cell, at: datetime) -> bool:
    """Say the same of one date, for a cell whose grant is live. A recent date costs no query."""
    is_recent = at >= timezone.now() - CLOCK_SKEW
    return is_recent or any(start <= at <= (end or at) for start, end in _granted_spans(cell))


def checkable_calls(grant: Grant) -> QuerySet[Call]:
    """Find the drafts and retries that the grant's judge scored under a grant."""
    calls = Call.objects.filter(made_under_a_grant(grant.cell), identity=grant.identity)
    return calls.filter(use__in=[Use.EVIDENCE, Use.RETRY]).exclude(scores={})


def owing_calls(grant: Grant) -> QuerySet[Call]:
    """Find the undrawn calls that spot checks are owed on."""
    return checkable_calls(grant).filter(id__gt=grant.drawn_through)


def first_arrival(calls: QuerySet[Call]) -> datetime | None:
    return calls.order_by("id").values_list("received_at", flat=True).first()


def note_last_report(grant: Grant) -> None:
    """Record when the newest live call that was made under a grant arrived."""
    live = undrawn_calls(grant).filter(made_under_a_grant(grant.cell), mode="live")
    if arrived := live.order_by("-id").values_list("received_at", flat=True).first():
        grant.reported_at = arrived
        grant.save(update_fields=["reported_at"])


def next_draw(grant: Grant) -> datetime | None:
    """Say when the day of the oldest call that no draw has considered ends, or ended."""
    first = first_arrival(undrawn_calls(grant))
    return end_of_day(first) if first else None


def draw_spot_checks(grant: Grant, *, today_too: bool = False) -> int:
    """Draw from each finished day, for the locked cell's newest grant. Returns the number of items drawn."""
    if withdrawal_under_way(grant.cell):
        return 0
    drawn, until = 0, end_of_day(timezone.now()) - timedelta(days=0 if today_too else 1)
    while (day_end := next_draw(grant)) and (today_too or day_end <= until):
        last = undrawn_calls(grant).filter(received_at__lt=day_end).aggregate(last=Max("id"))["last"]
        if owing_calls(grant).filter(id__lte=last).exists():
            following = first_arrival(owing_calls(grant).filter(id__gt=last))
            drawn += _draw_day(grant, last, day_end, newest=following is None or following >= until)
        grant.drawn_through = last
        grant.save(update_fields=["drawn_through", "notices", "noticed_day"])
    if drawn:
        webhooks.announce("cell.waiting", cell=grant.cell.name, role="reviewer", items=drawn, notices=grant.notices)
    return drawn


def _draw_day(grant: Grant, last_call: int, day_end: datetime, *, newest: bool) -> int:
    """Draw one day in the surface's own order, so that its cells draw the same responses as far as they can.

    A raised detector quickens only the `newest` of the days that are drawn together. Had they been drawn on time, the
    first day's answers might have calmed it.
    """
    identity, cell, rules, policy = grant.identity, grant.cell, grant.monitoring, signed_policy(grant.cell)
    unchecked = checkable_calls(grant).exclude(response_id__in=cell.spot_checks.values("response_id"))
    so_far = unchecked.filter(id__lte=last_call).order_by("response__draw", "id")
    calls, day = so_far.filter(id__gt=grant.drawn_through), (day_end - timedelta(days=1)).date()
    drafts = calls.filter(use=Use.EVIDENCE)
    notices = _look_for_shifts(grant, drafts, day)
    raised = raised_now(grant) if newest else set()
    pace = rules.pace(policy, noticed=noticed_until(grant, rules, day) is not None, raised=raised)

    picks = {call.response_id: (call, DRAFT, "") for call in drafts[: pace.drafts]}
    for call in islice(_passed(identity, calls.filter(use=Use.RETRY), set(picks)), pace.retries):
        picks[call.response_id] = (call, RETRY, "")
    if pace.suspect_days == 1:
        suspect = suspects(identity, drafts.exclude(response_id__in=picks), pace.suspects)
    else:
        suspect = suspects_of_the_span(grant, pace, so_far.filter(use=Use.EVIDENCE), day_end, taken=list(picks))
    picks |= {call.response_id: (call, why.kind, why.detail) for call, why in suspect}
    SpotCheck.objects.bulk_create(
        SpotCheck(
            cell=cell,
            candidacy=grant.certificate.candidacy,
            response_id=call.response_id,
            call=call,
            flagged=identity.flagged(call.scores),
            kind=kind,
            detail=detail,
            due_from=day_end,
            method_number=grant.method_number,
        )
        for call, kind, detail in picks.values()
    )
    if picks:
        facts = {"day": day.isoformat(), "items": len(picks), "notices": notices, "method": grant.method_number}
        record("monitoring.drawn", actor=SYSTEM, subject=cell.name, **facts)
    return len(picks)


def _look_for_shifts(grant: Grant, drafts: QuerySet[Call], day: date) -> list[str]:
    """Return the day's own notices, and keep on the grant those that still quicken its draws."""
    if not (timely := list(drafts.filter(TIMELY)[:COMPARED])):  # A backfill says nothing of today's traffic.
        return []
    earlier = counting_calls(grant.certificate.candidacy, Use.EVIDENCE).filter(TIMELY, id__lte=grant.drawn_through)
    if notices := list(shifts(grant.identity, list(earlier.exclude(scores={}).order_by("-id")[:COMPARED]), timely)):
        grant.notices, grant.noticed_day = notices, day
    elif not noticed_until(grant, grant.monitoring, day):
        grant.notices = []
    return notices


def _passed(identity: Identity, retries: QuerySet[Call], taken: set[int]) -> Iterator[Call]:
    for call in retries.only("response_id", "scores"):
        if call.response_id not in taken and not identity.flagged(call.scores):
            taken.add(call.response_id)
            yield call


def shifts(identity: Identity, before: Sequence[Call], after: Sequence[Call]) -> Iterator[str]:
    """Sudden changes that need no labels to see. They raise the sample, and never revoke."""
    for dimension in identity.dimensions:
        was, now = (
            Counter(str(dimension.name in identity.flagged(call.scores)) for call in calls) for calls in (before, after)
        )
        if shifted(was, now):
            shares = [f"{counts['True'] / counts.total():.0%}" for counts in (was, now)]
            yield f"The flagged share of {dimension.name!r} moved from {shares[0]} to {shares[1]}."
    for tag in sorted({tag for call in (*before, *after) for tag in call.metadata.get("tags", ())}):
        was, now = (Counter(call.metadata.get("tags", {}).get(tag, "") for call in calls) for calls in (before, after))
        if len(was | now) <= MOST_TAG_VALUES and shifted(was, now):
            yield f"The mix of the tag {tag!r} has changed."
