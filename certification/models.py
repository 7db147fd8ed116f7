import uuid
from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from django.db import models
from django.db.models.functions import Coalesce
from django.utils import timezone

from certification.rules.gate import State
from certification.rules.methods import METHODS, NEWEST, Method
from certification.rules.truth import Source
from core.fields import JSONText
from core.models import User
from judges.contracts.schema import Dimension, Terms
from judges.models import Call, Cell, Identity, Import, Response, Surface


class Route(StrEnum):
    """Where a candidacy's evidence comes from. It is fixed when the soak is approved."""

    FRAME = "frame"
    CARRY_OVER = "carry_over"
    BRIDGE = "bridge"


class Candidacy(models.Model):
    """One cell's run at certification under one identity."""

    cell = models.ForeignKey(Cell, models.PROTECT, related_name="candidacies")
    identity = models.ForeignKey(Identity, models.PROTECT)
    opened_at = models.DateTimeField(default=timezone.now)
    opened_because = models.TextField()
    current = models.BooleanField(default=True)

    # A successor runs beside the current candidacy. It keeps terms of its own until it is cut over, even if withdrawn.
    staged = models.BooleanField(default=False)
    staged_terms = JSONText(null=True)
    staged_by = models.CharField(max_length=150, default="")

    # What people decided.
    required_n = models.BigIntegerField(default=0)  # Set when an approver asks for a longer soak.
    soak_approval = JSONText(null=True)
    check_failures = models.BooleanField(default=False)  # Whether every failure goes to a second person.
    decline = JSONText(null=True)
    certificate = models.OneToOneField("Certificate", models.PROTECT, null=True, related_name="+")

    # What is frozen.
    method_number = models.IntegerField(null=True)
    route = models.CharField(max_length=12, default="")
    trained_on_labels = models.BooleanField(default=False)  # Its model seems to know labels that its prompt predates.
    approved_tally = JSONText(null=True)
    frozen_at = models.DateTimeField(null=True)
    frame_drawn_at = models.DateTimeField(null=True)  # Before `frozen_at` if the frame was inherited.
    decided_prefix = JSONText(null=True, db_column="verdict")  # The first rows of the frame that gave an outcome.

    # What follows from the above and from calls and labels.
    holds_through_entry = models.BigIntegerField(default=0)  # The last hold or attestation that its count took in.
    tally = JSONText(null=True)
    left_off_bridge = JSONText(null=True)  # Earlier rows that lack companions, and the calls that would bring them in.
    state = models.CharField(max_length=24, default=State.SOAKING.value)
    awaits = models.CharField(max_length=12, default="")  # The role whose move it is, if any.
    next_step = models.TextField()
    report = JSONText(null=True)
    insights = JSONText(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["cell"], condition=models.Q(current=True), name="one_current_candidacy"),
            models.UniqueConstraint(fields=["cell"], condition=models.Q(staged=True), name="one_successor"),
            models.CheckConstraint(condition=~models.Q(current=True, staged=True), name="current_or_staged"),
        ]

    @property
    def is_live(self) -> bool:
        return self.current or self.staged

    @property
    def method(self) -> Method:
        """The method that its frame was frozen under; until then, the newest."""
        return METHODS[self.method_number] if self.method_number else NEWEST

    @property
    def stored_terms(self) -> dict[str, Any]:
        terms: dict[str, Any] = self.staged_terms or self.cell.stored_terms
        return terms

    @property
    def terms(self) -> Terms:
        return Terms.model_validate(self.stored_terms)


class GroupTally(models.Model):
    candidacy = models.ForeignKey(Candidacy, models.CASCADE, db_index=False)
    group = models.CharField(max_length=200)
    counts = JSONText()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["candidacy", "group"], name="one_tally_per_group")]


class Pick(models.Model):
    """A call that was picked for people to check."""

    candidacy = models.ForeignKey(Candidacy, models.PROTECT)
    response = models.ForeignKey(Response, models.PROTECT)
    call = models.ForeignKey(Call, models.PROTECT, db_index=False)
    flagged = JSONText()

    class Meta:
        abstract = True


class FrameRow(Pick):
    position = models.IntegerField()
    twice = models.BooleanField()  # In the random tenth that goes to a second reviewer.
    group = models.CharField(max_length=200, null=True)  # noqa: DJ001 (so that adding it left the triggers in place)
    earlier = JSONText(null=True)  # If it was hand-picked before this judge existed: the verdicts of that time.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["candidacy", "position"], name="one_row_per_position"),
            models.UniqueConstraint(fields=["candidacy", "response"], name="one_row_per_response"),
        ]


class Purpose(StrEnum):
    COMPANION = "companion"
    RESERVE = "reserve"
    OLD_FRAME = "old_frame"
    PROBE = "probe"


class WantedResponse(models.Model):
    """A response that a new judge must score, and the earlier judge's call that it was drawn by."""

    candidacy = models.ForeignKey(Candidacy, models.PROTECT, db_index=False, related_name="wanted")
    response = models.ForeignKey(Response, models.PROTECT)
    call = models.ForeignKey(Call, models.PROTECT, db_index=False)
    purpose = models.CharField(max_length=12)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["candidacy", "response"], name="each_response_wanted_once")]


class BridgePick(Pick):
    """One of a bridge's rows, under an earlier judge's verdict, or one of its disagreements, under the new judge's."""

    drawn_for = models.ForeignKey(Candidacy, models.PROTECT, db_index=False, related_name="+")  # Whose verdict it is.
    is_row = models.BooleanField()
    dimensions = JSONText()  # Those that it counts on.
    group = models.CharField(max_length=200)
    earlier = JSONText(null=True)  # As on the frame row that it came from.
    may_gain = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["candidacy", "response"], name="one_bridge_pick_per_response")]


class Outlier(Pick):
    kind = models.CharField(max_length=24)
    score = models.FloatField()
    detail = JSONText()
    turn = models.IntegerField()  # The frame position beside which it is queued.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["candidacy", "response"], name="one_outlier_per_response")]


OWED_FROM = Coalesce("reopened_at", "due_from")


class SpotCheck(Pick):
    """A spot check after the grant: a random `draft`, a random passed `retry`, or one of the outlier kinds.

    It stands until its cell is cut. Its candidacy, which may have ended, names the judge that it was drawn for.
    """

    cell = models.ForeignKey(Cell, models.PROTECT, related_name="spot_checks")
    candidacy = models.ForeignKey(Candidacy, models.PROTECT, related_name="spot_checks")
    kind = models.CharField(max_length=24)
    detail = JSONText()
    due_from = models.DateTimeField()  # The end of the day that it was drawn from.
    reopened_at = models.DateTimeField(null=True)  # If it was done once, it is owed afresh from then.
    method_number = models.IntegerField(default=1)  # That it was drawn under, whose thresholds its reading must reach.
    done = models.BooleanField(default=False)
    void = models.BooleanField(default=False)

    class Meta:
        db_table = "certification_spot"
        constraints = [models.UniqueConstraint(fields=["candidacy", "response"], name="one_spot_per_response")]
        indexes = [models.Index("cell", OWED_FROM, condition=models.Q(done=False, void=False), name="owed_spot_checks")]


class Label(models.Model):
    """One person's answer about one response. It describes no judge, so every judge on the surface shares it."""

    response = models.ForeignKey(Response, models.PROTECT, db_index=False)
    surface = models.ForeignKey(Surface, models.PROTECT, db_index=False)  # The response's, to spare a large join.
    question_digest = models.CharField(max_length=64, db_column="wording")
    value = models.CharField(max_length=8)
    source = models.CharField(max_length=10, choices=[(source.value, source.name.title()) for source in Source])
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    entered_by = models.CharField(max_length=150)
    note = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["response", "question_digest"], name="labels_of_response"),
            models.Index(fields=["surface", "question_digest"], name="labels_of_surface"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(value__in=["pass", "fail", "invented", "unsure"]), name="known_label"
            )
        ]


class LabelImport(models.Model):
    """One reviewer's labels in one file."""

    file = models.ForeignKey(Import, models.PROTECT, null=True, related_name="label_imports")
    surface = models.ForeignKey(Surface, models.PROTECT)
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    entered_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)
    sizes = JSONText(default=dict)  # How many labels it added, by question digest.
    held = JSONText(default=dict)  # How many were found to repeat a judge, and which, by question digest.
    attestation = JSONText(null=True)  # Who said that people made them. It lifts every hold.
    changed_at_entry = models.BigIntegerField(default=0)  # The ledger's entry for its last hold, or its attestation.

    def size_on(self, dimensions: Iterable[Dimension]) -> int:
        return sum(self.sizes.get(dimension.question_digest, 0) for dimension in dimensions)

    def held_on(self, dimensions: Iterable[Dimension]) -> int:
        holds = {} if self.attestation else self.held
        return sum(holds[d.question_digest]["labels"] for d in dimensions if d.question_digest in holds)


class SetAside(StrEnum):
    """Why an imported label will never count."""

    OUTVOTED = "outvoted"
    WITHDRAWN = "withdrawn"


class ImportedLabel(models.Model):
    """Which import a label came in, and whether it counts. It stands apart since a label's row never changes."""

    label = models.OneToOneField(Label, models.PROTECT, primary_key=True, related_name="imported")
    label_import = models.ForeignKey(LabelImport, models.PROTECT, db_index=False)
    held_at_entry = models.BigIntegerField(null=True)
    set_aside = models.CharField(max_length=10, null=True)  # noqa: DJ001 (null also for a label that was not imported)

    class Meta:
        indexes = [models.Index(fields=["label_import", "label"], name="labels_of_import")]


class Lease(models.Model):
    """One reviewer's hold on one response. Its id is random, so it says nothing of why the item was queued."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    candidacy = models.ForeignKey(Candidacy, models.PROTECT, db_index=False)
    response = models.ForeignKey(Response, models.PROTECT)
    call = models.ForeignKey(Call, models.PROTECT, db_index=False)
    reviewer = models.ForeignKey(User, models.PROTECT, db_index=False)
    dimensions = JSONText()  # The names of its questions.
    askings = JSONText(null=True)  # If it asks for the whole surface, each judge's part in it: review/askings.py.
    expires_at = models.DateTimeField()  # Once it is answered, when that was.
    ending = models.CharField(max_length=12, default="")  # "", answered, handed_back or lapsed
    answer = JSONText(null=True)
    revealed = models.BooleanField(default=False)
    late_note = models.TextField(default="")  # The last note that came with a repeated answer.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["response"], condition=models.Q(ending=""), name="one_lease_at_a_time")
        ]
        indexes = [models.Index(fields=["reviewer", "ending", "expires_at"], name="leases_of_reviewer")]


class CritiqueRating(models.Model):
    """Whether a reviewer, after the reveal, found a call's critique right. Nothing that certifies reads it."""

    call = models.ForeignKey(Call, models.PROTECT, db_index=False)
    identity = models.ForeignKey(Identity, models.PROTECT)
    reviewer = models.ForeignKey(User, models.PROTECT, db_index=False, related_name="+")
    right = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["call", "reviewer"], name="one_rating_per_reviewer")]


class Dispute(models.Model):
    response = models.ForeignKey(Response, models.PROTECT)
    question_digest = models.CharField(max_length=64, db_column="wording")
    dimension = JSONText()
    cause = models.CharField(max_length=12)  # unsure, disagreement, correction, invention or check
    opened_at = models.DateTimeField(default=timezone.now)
    settlement = models.OneToOneField(Label, models.PROTECT, null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["response", "question_digest"], condition=models.Q(settlement=None), name="one_open_dispute"
            )
        ]


class Certificate(models.Model):
    candidacy = models.ForeignKey(Candidacy, models.PROTECT, related_name="certificates")
    issued_at = models.DateTimeField()
    document = JSONText()


class Trial(models.Model):
    """An edited judge, run for practice on responses that people have labelled. Nothing that certifies reads it."""

    cell = models.ForeignKey(Cell, models.PROTECT, related_name="trials")
    against = models.ForeignKey(Identity, models.PROTECT, related_name="+")  # The cell's judge when it was opened.
    fingerprint = models.CharField(max_length=64)
    order_digest = models.CharField(max_length=64)
    document = JSONText()  # In the form of an identity's.
    ran_with = models.CharField(max_length=200)  # The client's name for the function that ran the judge.
    created_by = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)


class TrialScore(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, db_index=False)
    response = models.ForeignKey(Response, models.PROTECT)
    scores = JSONText()  # Only those that could be read.
    critique = JSONText(null=True)  # It may quote the response, and is erased with it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "response"], name="one_score_per_trial")]
