import uuid

from django.db import models
from django.utils import timezone

from certification.models import Certificate
from certification.rules.methods import METHODS
from certification.rules.pace import Monitoring
from core.fields import JSONText
from core.loading import load
from judges.models import Call, Cell, Identity, Response

BULKY = ("candidacy__report", "candidacy__insights", "candidacy__tally")  # Monitoring reads none of them.


class Grant(models.Model):
    """Permission to reflect. It is issued once, on one certificate, and a revoked one is never revived."""

    cell = models.ForeignKey(Cell, models.PROTECT, related_name="grants")
    certificate = models.OneToOneField(Certificate, models.PROTECT)
    revision = models.IntegerField()  # The cell's, which names its identity and terms at the time.
    max_retries = models.IntegerField()
    issued_at = models.DateTimeField(default=timezone.now)

    drawn_through = models.BigIntegerField()  # The last call that monitoring has drawn from.
    method_number = models.IntegerField(default=1)  # Whose rules it is monitored by. It can be moved to a newer one.
    notices = JSONText(default=list)  # Shifts in the traffic, for as long as they quicken the draws.
    noticed_day = models.DateField(null=True)  # The last day whose traffic gave any.
    announced = models.CharField(max_length=16, default="")  # What people were last told of suspension.
    reported_at = models.DateTimeField(default=timezone.now)  # When it was issued, or a live call last arrived.
    silence_announced = models.BooleanField(default=False)
    carried = JSONText(null=True)  # See grants/monitoring/carrying.py. It can be worked out afresh.

    revoked_at = models.DateTimeField(null=True)
    revoked_by = models.CharField(max_length=150, default="")
    cause = models.CharField(max_length=24, default="")
    detail = models.TextField(default="")
    examples = JSONText(default=list)  # The ids of the calls behind a revocation on evidence.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cell"], condition=models.Q(revoked_at=None), name="one_grant_at_a_time"),
            models.CheckConstraint(condition=models.Q(max_retries__range=(1, 5)), name="retry_cap_in_range"),
        ]

    @property
    def identity(self) -> Identity:
        return self.certificate.candidacy.identity

    @property
    def monitoring(self) -> Monitoring:
        return METHODS[self.method_number].monitoring


def latest_grant(cell: Cell) -> Grant | None:
    """Find the cell's newest grant, revoked or not. It keeps monitoring's place among the cell's calls."""
    if grant := _grant_of(cell, "id = (SELECT max(id) FROM grants_grant WHERE cell_id = %s)"):
        [grant.certificate] = load(Certificate, "id = %s", grant.certificate_id, related=("candidacy",), deferred=BULKY)
        if (candidacy := grant.certificate.candidacy).identity_id == cell.current_identity_id:
            candidacy.identity = cell.identity
    return grant


def live_grant(cell: Cell) -> Grant | None:
    return _grant_of(cell, "cell_id = %s AND revoked_at IS NULL")


def _grant_of(cell: Cell, where: str) -> Grant | None:
    grant = next(iter(load(Grant, where, cell.pk)), None)
    if grant:
        grant.cell = cell
    return grant


class DecisionCount(models.Model):
    """How often a cell's first drafts, or its retries, were decided for each reason."""

    cell = models.ForeignKey(Cell, models.PROTECT, db_index=False)
    on_retry = models.BooleanField()
    reason = models.CharField(max_length=24)
    times = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cell", "on_retry", "reason"], name="one_count_per_reason")]


class Delivery(models.Model):
    """A webhook that its receiver has not yet taken."""

    message_id = models.UUIDField(default=uuid.uuid4)
    url = models.TextField()
    body = models.TextField()
    attempts = models.IntegerField(default=0)


class Endpoint(models.Model):
    """What a receiver of webhooks has asked for: to be left alone for a while, or for good."""

    url = models.TextField(unique=True)
    paused_until = models.DateTimeField(null=True)
    gone_at = models.DateTimeField(null=True)


class CellOutcomes(models.Model):
    """A cell's outcome figures, as a job last worked them out. Like the two tables below, it can be counted afresh."""

    cell = models.OneToOneField(Cell, models.PROTECT, primary_key=True, related_name="outcomes")
    counted_through = models.BigIntegerField(default=0)  # The id of the last call.
    reported_at = models.DateTimeField(null=True)
    drafts = models.BigIntegerField(default=0)
    # Apart from the weeks, so that the cell's page and a scrape read little.
    headline = JSONText(null=True)
    periods = JSONText(null=True)


class OutcomeCount(models.Model):
    """Counts over one judge's first drafts and their retries, by the week that they are dated and the day they came."""

    identity = models.ForeignKey(Identity, models.PROTECT, db_index=False)
    week = models.DateField()
    arrived = models.DateField()
    fair = models.BooleanField()  # Whether they are evidence, which is all that random draws reach.
    counts = JSONText(default=dict)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["identity", "arrived", "week", "fair"], name="one_outcome_count_a_day")
        ]


class Reflection(models.Model):
    """What became of a first draft that was retried, or was flagged under a grant."""

    first_call = models.OneToOneField(Call, models.PROTECT, primary_key=True, related_name="+")
    cell = models.ForeignKey(Cell, models.PROTECT, related_name="+")
    response = models.ForeignKey(Response, models.PROTECT, related_name="+")
    counts = JSONText()  # What it has added to its OutcomeCount, which a later retry takes back.
    delivered_call = models.ForeignKey(Call, models.PROTECT, null=True, db_index=False, related_name="+")
    unresolved = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["cell", "first_call"], condition=models.Q(unresolved=True), name="unresolved")]
