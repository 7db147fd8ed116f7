from datetime import datetime, timedelta

from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.fields import JSONText
from core.models import User

ADVANCE = "advance_upload"  # The job that works on one.
LIFETIME = timedelta(hours=24)


class Stage(models.TextChoices):
    CHOOSING = "choosing"  # The operator says how to read the file.
    CHECKING = "checking"  # A job rehearses the import.
    CHECKED = "checked"  # The operator reads what it would do.
    RECHECKING = "rechecking"  # They have agreed, and a job makes sure that it still would.
    IMPORTING = "importing"
    DONE = "done"


WORKING = (Stage.CHECKING, Stage.RECHECKING, Stage.IMPORTING)


class Upload(models.Model):
    """One file on its way in. Only its owner sees it, since it holds verdicts that reviewers must not."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    name = models.CharField(max_length=100)
    joined_name = models.CharField(max_length=100, default="")  # Of a second file, which holds the responses.
    size = models.BigIntegerField()  # Of both.
    digest = models.CharField(max_length=64)
    into = models.CharField(max_length=259, default="")  # The cell whose page it came from.
    stage = models.CharField(max_length=20, choices=Stage, default=Stage.CHOOSING)
    turn = models.IntegerField(default=0)  # Counts the changes of stage, so that a late writer changes nothing.
    choices = JSONText(default=dict)
    plan = JSONText(null=True)
    outcome = JSONText(null=True)  # Foreseen, until the stage is DONE.
    trouble = JSONText(default="")  # Why it came back to the operator.
    starts = models.IntegerField(default=0)  # Of the job, in this stage.
    progress = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["owner", "digest"], condition=~models.Q(stage="done"), name="one_open_upload_of_a_file"
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("uploaded", args=[self.pk])

    @property
    def expires_at(self) -> datetime:
        return self.created_at + LIFETIME


class Chunk(models.Model):
    """A piece of an upload's file. Files are kept in the database, the one place that every worker can reach."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="chunks")
    joined = models.BooleanField()
    content = models.BinaryField()


class RememberedChoices(models.Model):
    """How the last file with these columns was imported into a cell. It holds no response, score or critique."""

    columns_digest = models.CharField(max_length=64, db_index=True)
    cell = models.CharField(max_length=259)
    choices = JSONText()
