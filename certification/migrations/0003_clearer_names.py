from django.db import migrations, models

from core.fields import JSONText


def renamed(model, old, new, field):
    return [migrations.RenameField(model, old, new), migrations.AlterField(model, new, field)]


def question_digest(model):
    return renamed(model, "wording", "question_digest", models.CharField(max_length=64, db_column="wording"))


class Migration(migrations.Migration):
    """Only Python's names change. Every table, column and index keeps its own."""

    dependencies = [("certification", "0002_append_only")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Spot", "SpotCheck"),
                migrations.AlterModelTable("spotcheck", "certification_spot"),
                migrations.AlterField(
                    "spotcheck",
                    "candidacy",
                    models.ForeignKey("certification.candidacy", models.PROTECT, related_name="spot_checks"),
                ),
                *renamed("candidacy", "verdict", "decided_prefix", JSONText(null=True, db_column="verdict")),
                migrations.RemoveIndex("label", "labels_of_response"),
                migrations.RemoveIndex("label", "labels_of_surface"),
                migrations.RemoveConstraint("dispute", "one_open_dispute"),
                *question_digest("label"),
                *question_digest("dispute"),
                migrations.AddIndex(
                    "label", models.Index(fields=["response", "question_digest"], name="labels_of_response")
                ),
                migrations.AddIndex(
                    "label", models.Index(fields=["surface", "question_digest"], name="labels_of_surface")
                ),
                migrations.AddConstraint(
                    "dispute",
                    models.UniqueConstraint(
                        fields=["response", "question_digest"],
                        condition=models.Q(settlement=None),
                        name="one_open_dispute",
                    ),
                ),
            ]
        )
    ]
