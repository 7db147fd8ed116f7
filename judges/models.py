import json
import secrets
from functools import cached_property
from typing import Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from core import sql
from core.fields import JSONText, KeyText
from judges.contracts.schema import Dimension, Facet, Scope, Terms
from judges.scales import Score


class Judge(models.Model):
    name = models.CharField(max_length=64, unique=True)
    spec = JSONText()


class Rubric(models.Model):
    name = models.CharField(max_length=64, unique=True)
    spec = JSONText()


def new_seed() -> str:
    return secrets.token_hex(32)


class Surface(models.Model):
    name = models.CharField(max_length=64, unique=True)
    seed = models.CharField(max_length=64, default=new_seed)  # Secret: it decides what is sampled.
    trace_url = models.TextField(default="")  # A template: see judges.traces.


class Cell(models.Model):
    """One judge × rubric × facet × surface. Its row is the lock for everything beneath it."""

    name = models.CharField(max_length=259, unique=True)
    judge = models.ForeignKey(Judge, models.PROTECT)
    rubric = models.ForeignKey(Rubric, models.PROTECT)
    facet = models.CharField(max_length=64)
    surface = models.ForeignKey(Surface, models.PROTECT)
    # Null only inside the transaction that creates the cell, since the two rows point at each other.
    current_identity = models.ForeignKey("Identity", models.PROTECT, null=True, related_name="+")
    stored_terms = JSONText()
    telemetry = JSONText(null=True)
    # Counts changes of identity and terms, so that changing back never looks like no change.
    revision = models.IntegerField(default=1)
    changed_by = models.CharField(max_length=150)
    needs_fingerprint = models.BooleanField(default=False)
    # A cut: calls up to this id, and responses first seen or calls dated up to this time, no longer count.
    cut_at = models.DateTimeField(null=True)
    cut_call_id = models.BigIntegerField(default=0)
    failing_since = models.DateTimeField(null=True)  # While too many of the judge's recent calls are unscored.
    # The picked drafts since the last scored evidence, when the first came, and whether that has gone on too long.
    picked_in_a_row = models.IntegerField(default=0)
    picked_since = models.DateTimeField(null=True)
    unsampled = models.BooleanField(default=False)
    # Other judges that producers may rightly be running. Their calls earn no retry, and revoke nothing.
    staged_identity = models.ForeignKey("Identity", models.PROTECT, null=True, related_name="+")
    replaced_identity = models.ForeignKey("Identity", models.PROTECT, null=True, related_name="+")
    replaced_at = models.DateTimeField(null=True)

    def get_absolute_url(self) -> str:
        return reverse("cell", args=self.name.split("/"))

    @property
    def identity(self) -> "Identity":
        assert self.current_identity is not None
        return self.current_identity

    @property
    def terms(self) -> Terms:
        return Terms.model_validate(self.stored_terms)


class Identity(models.Model):
    cell = models.ForeignKey(Cell, models.PROTECT, related_name="identities")
    fingerprint = models.CharField(max_length=64)
    order_digest = models.CharField(max_length=64, default="")  # What the fingerprint sorts away: property_order.py.
    document = JSONText()
    facet = JSONText()  # In the author's order, which the document sorts away.
    model = models.CharField(max_length=200)
    prompt_sha256 = models.CharField(max_length=64)
    setup_digest = models.CharField(max_length=64, db_index=True, db_column="setup")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cell", "fingerprint", "order_digest"], name="one_identity_per_version")
        ]

    @cached_property
    def dimensions(self) -> list[Dimension]:
        return Facet.model_validate(self.facet).dimensions

    @cached_property
    def scope(self) -> Scope:
        return Scope.model_validate(self.document["scope"])

    def read(self, raw: dict[str, Any]) -> dict[str, Score]:
        """Those of the `raw` scores that lie on their dimension's scale."""
        scores = {d.name: d.scale.read(raw[d.name]) for d in self.dimensions if d.name in raw}
        return {name: score for name, score in scores.items() if score is not None}

    def flagged(self, scores: dict[str, Any]) -> list[str]:
        """The dimensions that `scores` fail. An unscored one is not among them."""
        return [d.name for d in self.dimensions if d.name in scores and d.scale.fails(scores[d.name])]


RESPONSE_PARTS = ("input", "context", "output", "grounding", "url")


class Response(models.Model):
    """What a producer said and what it was given. All judges on a surface share it."""

    surface = models.ForeignKey(Surface, models.PROTECT, db_index=False)
    digest = KeyText(max_length=64)
    body = models.TextField()  # The JSON that was hashed; empty once erased.
    length = models.IntegerField()
    draw = models.BigIntegerField()  # Its place in the surface's secret random order.
    first_seen = models.DateTimeField()

    class Meta:
        # The digest leads, or a planner that takes a surface for small would read all its responses to find a few.
        constraints = [models.UniqueConstraint(fields=["digest", "surface"], name="one_response_per_digest")]

    @cached_property
    def parts(self) -> dict[str, Any]:
        return parts_in(self.body)


def parts_in(body: str) -> dict[str, Any]:
    return {**dict.fromkeys(RESPONSE_PARTS), **json.loads(body or "{}")}


def body_of(response_id: int) -> str:
    """Read one response's text. It may be megabytes long, so whatever goes through many reads one at a time."""
    [(body,)] = sql.run("SELECT body FROM judges_response WHERE id = %s", [response_id])
    return str(body)


def of_response(field: str) -> models.Subquery:
    """Select a field of a row's response by its key.

    Use it in place of a join for a few rows: on stale statistics PostgreSQL would walk every response to merge them.
    """
    return models.Subquery(Response.objects.filter(pk=models.OuterRef("response_id")).values(field))


class Use(models.TextChoices):
    """What a call counts as. It is settled on arrival, and changes only when an import is withdrawn."""

    EVIDENCE = "evidence"
    REPEAT = "repeat"
    RETRY = "retry"
    PICKED = "picked"  # A first draft that was judged for how it looked. It is no fair sample of anything.
    PROBE = "probe"
    REPLAY = "replay"
    TEST = "test"
    BEFORE_CUT = "before_cut"
    OUTAGE = "outage"
    MISMATCH = "mismatch"
    WITHDRAWN = "withdrawn"


WITHDRAWN = Use.WITHDRAWN.value  # Also the `mismatch` of a withdrawn call that has no identity, and so keeps its use.


# Live calls that were reported as they were made. Only these say how a judge is doing now.
TIMELY = models.Q(mode="live", backfill=False)
# Picked drafts are not like the rest, so they could hide a judge's errors, or pass them off as an outage.
TIMELY_UNPICKED = TIMELY & ~models.Q(use=Use.PICKED)


class StandingCalls(models.Manager["Call"]):
    def get_queryset(self) -> models.QuerySet["Call"]:
        return super().get_queryset().exclude(use=WITHDRAWN).exclude(mismatch=WITHDRAWN)


class Call(models.Model):
    """Calls are written under their cell's lock, so within a cell their ids follow commit order."""

    cell = models.ForeignKey(Cell, models.PROTECT, db_index=False)
    identity = models.ForeignKey(Identity, models.PROTECT, null=True, db_index=False)
    response = models.ForeignKey(Response, models.PROTECT)
    use = models.CharField(max_length=12, choices=Use)
    mismatch = models.CharField(max_length=24, default="")

    given_id = KeyText(max_length=200)
    model = models.CharField(max_length=200)
    fingerprint = models.CharField(max_length=64)
    content_digest = models.CharField(max_length=64, db_column="content")  # Tells a duplicate from a conflict.
    mode = models.CharField(max_length=8)
    at = models.DateTimeField()
    received_at = models.DateTimeField()
    backfill = models.BooleanField(default=False)  # From a file, or dated well before it arrived.

    scores = JSONText()  # Only those that could be read.
    group = models.CharField(max_length=200)
    retry_of = models.CharField(max_length=200)
    metadata = JSONText(db_column="facts")  # producer, tags, checks, absence, picked, probe, errored, trace_id, usage
    judge_text = JSONText(
        db_column="words"
    )  # critique, quotes, error, unread scores: the parts that may quote a response

    objects = StandingCalls()  # So that a query counts a withdrawn call only on purpose.
    with_withdrawn = models.Manager["Call"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["given_id", "cell", "model", "fingerprint"], name="one_call_per_id"),
            models.CheckConstraint(
                condition=models.Q(identity__isnull=True, use="mismatch")
                | (models.Q(identity__isnull=False) & ~models.Q(use="mismatch")),
                name="only_mismatches_lack_an_identity",
            ),
        ]
        indexes = [
            models.Index(fields=["identity", "id"], name="calls_in_order"),
            models.Index(fields=["identity", "id"], condition=TIMELY, name="timely_calls"),
            models.Index(fields=["identity", "id"], condition=models.Q(use="probe"), name="probe_calls"),
            models.Index(fields=["cell", "id"], condition=models.Q(use="mismatch"), name="mismatched_calls"),
            models.Index(fields=["retry_of"], condition=~models.Q(retry_of=""), name="retries_of_call"),
        ]

    @property
    def errored(self) -> bool:
        """Whether the judge failed, and so gave no verdict."""
        return "errored" in self.metadata or "error" in self.judge_text


def newest_call_id() -> models.Subquery:
    """Select the id of an identity's newest call.

    Only the index of an identity's calls can answer a range in this order. Given `=`, PostgreSQL may walk all calls.
    """
    its = Call.objects.filter(identity__gte=models.OuterRef("pk"), identity__lte=models.OuterRef("pk"))
    return models.Subquery(its.order_by("-identity_id", "-id").values("id")[:1])


class Import(models.Model):
    """One file of calls or labels, as it was brought in. It can be withdrawn."""

    class Kind(models.TextChoices):
        CALLS = "calls"
        LABELS = "labels"

    kind = models.CharField(max_length=8, choices=Kind)
    surface = models.ForeignKey(Surface, models.PROTECT, db_index=False)
    cell = models.ForeignKey(Cell, models.PROTECT, null=True)  # Null for labels that an earlier release imported.
    entered_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)
    file_name = models.CharField(max_length=255)
    settings = JSONText(default=dict)  # How the file was read: its columns, and what the importer said of it.
    counts = JSONText(default=dict)
    finished = models.BooleanField(default=False)
    key = models.CharField(max_length=64, default="")  # A run that is given the same key carries on with this record.
    # Its calls are the cell's within these ranges of ids. A column on each call would slow every producer's down.
    call_spans = JSONText(default=list)
    withdrawal = JSONText(null=True)  # Who withdrew it, when and why, and the cells that this cut.
