from django.db import models

from core.accounts.tokens import TokenScope
from core.fields import JSONText, KeyText
from judges.models import Cell, Identity


class Part(models.Model):
    """Something that may become part of a call. Parts are read and written under the telemetry lock."""

    digest = KeyText(max_length=64, unique=True)  # Tells that the very same part was sent again.
    span_key = KeyText(max_length=49, db_index=True)  # The judged span, or "": see telemetry.parts.
    response_key = KeyText(max_length=49, db_index=True)
    sender = models.CharField(max_length=150)
    surfaces = JSONText()  # Those that the sender's token is limited to.
    position = models.BigIntegerField()  # The bytes that the sender's parts of this kind had taken, with this one.
    received_at = models.DateTimeField(db_index=True)
    body = JSONText()  # Made in telemetry.parts.

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["sender", "position"], name="%(class)s_in_line")]

    @property
    def keys(self) -> set[str]:
        return {self.span_key, self.response_key} - {""}

    @property
    def token_scope(self) -> TokenScope:
        return TokenScope(0, self.surfaces)

    @property
    def trace_id(self) -> str:
        return self.span_key.partition("-")[0]


class Text(Part):
    """What a span, or an event about it, said of a response. It stays for a day, since several judges may score it."""

    root_key = KeyText(max_length=49, db_index=True)  # A score on a whole trace judges its root span.
    is_span = models.BooleanField()
    output_digest = models.CharField(max_length=64)  # "" if it holds no response.

    @property
    def keys(self) -> set[str]:
        return (super().keys | {self.root_key}) - {""}


class Score(Part):
    """One evaluation. Once it has an outcome, only its digest stays, for a day."""

    outcome = models.CharField(max_length=16, default="")  # "" while it waits.
    counted = models.BooleanField(default=False)  # It was lost once, and has been sent again.
    # Where it would be counted if it were lost now; see ScoreCount.
    cell = models.ForeignKey(Cell, models.PROTECT, null=True, db_index=False)
    name = models.CharField(max_length=200, default="")
    verdict = models.CharField(max_length=8, default="")
    is_evidence = models.BooleanField(default=False)
    has_text = models.BooleanField(default=False)

    class Meta(Part.Meta):
        indexes = [
            *Part.Meta.indexes,
            models.Index(fields=["received_at"], condition=models.Q(outcome=""), name="scores_waiting"),
        ]


def waiting_scores() -> models.QuerySet[Score]:
    return Score.objects.filter(outcome="")


class ScoreCount(models.Model):
    """How many scores of one kind met one outcome, in a day or in the part of it that followed a cut."""

    cell = models.ForeignKey(Cell, models.PROTECT, null=True, db_index=False)  # None if no cell could be told.
    identity = models.ForeignKey(Identity, models.PROTECT, null=True, db_index=False)
    since = models.DateTimeField()
    name = models.CharField(max_length=200)  # The dimension or, with no cell, the evaluation's folded name.
    outcome = models.CharField(max_length=16)
    verdict = models.CharField(max_length=8)
    is_evidence = models.BooleanField()  # Nothing says that it is not a live score by the cell's judge.
    scores = models.BigIntegerField()
    example = models.TextField()  # The latest one's particulars. It never quotes a response.
    last_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["cell", "since"], name="score_counts_of_cell")]
