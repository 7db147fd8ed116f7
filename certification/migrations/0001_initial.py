import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("judges", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Candidacy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("opened_because", models.TextField()),
                ("current", models.BooleanField(default=True)),
                ("required_n", models.BigIntegerField(default=0)),
                ("soak_approval", core.fields.JSONText(null=True)),
                ("decline", core.fields.JSONText(null=True)),
                ("approved_tally", core.fields.JSONText(null=True)),
                ("frozen_at", models.DateTimeField(null=True)),
                ("frame_drawn_at", models.DateTimeField(null=True)),
                ("verdict", core.fields.JSONText(null=True)),
                ("tally", core.fields.JSONText(null=True)),
                ("state", models.CharField(default="soaking", max_length=24)),
                ("next_step", models.TextField()),
                ("report", core.fields.JSONText(null=True)),
                ("insights", core.fields.JSONText(null=True)),
                (
                    "cell",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="candidacies", to="judges.cell"
                    ),
                ),
                ("identity", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.identity")),
            ],
        ),
        migrations.CreateModel(
            name="Certificate",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("issued_at", models.DateTimeField()),
                ("document", core.fields.JSONText()),
                (
                    "candidacy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="certificates",
                        to="certification.candidacy",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="candidacy",
            name="certificate",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="certification.certificate"
            ),
        ),
        migrations.CreateModel(
            name="FrameRow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("flagged", core.fields.JSONText()),
                ("position", models.IntegerField()),
                ("twice", models.BooleanField()),
                (
                    "call",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.call"),
                ),
                (
                    "candidacy",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="certification.candidacy"),
                ),
                ("response", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.response")),
            ],
        ),
        migrations.CreateModel(
            name="GroupTally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.CharField(max_length=200)),
                ("counts", core.fields.JSONText()),
                (
                    "candidacy",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="certification.candidacy"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("wording", models.CharField(max_length=64)),
                ("value", models.CharField(max_length=8)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("review", "Review"),
                            ("import", "Import"),
                            ("correction", "Correction"),
                            ("settlement", "Settlement"),
                        ],
                        max_length=10,
                    ),
                ),
                ("entered_by", models.CharField(max_length=150)),
                ("note", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "response",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.response"
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "surface",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.surface"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("wording", models.CharField(max_length=64)),
                ("dimension", core.fields.JSONText()),
                ("cause", models.CharField(max_length=12)),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("response", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.response")),
                (
                    "settlement",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="certification.label"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("dimensions", core.fields.JSONText()),
                ("expires_at", models.DateTimeField()),
                ("ending", models.CharField(default="", max_length=12)),
                ("answer", core.fields.JSONText(null=True)),
                ("revealed", models.BooleanField(default=False)),
                (
                    "call",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.call"),
                ),
                (
                    "candidacy",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="certification.candidacy"
                    ),
                ),
                ("response", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.response")),
                (
                    "reviewer",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outlier",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("flagged", core.fields.JSONText()),
                ("kind", models.CharField(max_length=24)),
                ("score", models.FloatField()),
                ("detail", core.fields.JSONText()),
                ("turn", models.IntegerField()),
                (
                    "call",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.call"),
                ),
                (
                    "candidacy",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="certification.candidacy"),
                ),
                ("response", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.response")),
            ],
        ),
        migrations.CreateModel(
            name="Spot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("flagged", core.fields.JSONText()),
                ("kind", models.CharField(max_length=24)),
                ("detail", core.fields.JSONText()),
                ("due_from", models.DateTimeField()),
                ("done", models.BooleanField(default=False)),
                (
                    "call",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.call"),
                ),
                (
                    "candidacy",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="certification.candidacy"),
                ),
                ("response", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.response")),
            ],
        ),
        migrations.AddConstraint(
            model_name="candidacy",
            constraint=models.UniqueConstraint(
                condition=models.Q(("current", True)), fields=("cell",), name="one_current_candidacy"
            ),
        ),
        migrations.AddConstraint(
            model_name="framerow",
            constraint=models.UniqueConstraint(fields=("candidacy", "position"), name="one_row_per_position"),
        ),
        migrations.AddConstraint(
            model_name="framerow",
            constraint=models.UniqueConstraint(fields=("candidacy", "response"), name="one_row_per_response"),
        ),
        migrations.AddConstraint(
            model_name="grouptally",
            constraint=models.UniqueConstraint(fields=("candidacy", "group"), name="one_tally_per_group"),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(fields=["response", "wording"], name="labels_of_response"),
        ),
        migrations.AddIndex(
            model_name="label",
            index=models.Index(fields=["surface", "wording"], name="labels_of_surface"),
        ),
        migrations.AddConstraint(
            model_name="label",
            constraint=models.CheckConstraint(
                condition=models.Q(("value__in", ["pass", "fail", "invented", "unsure"])), name="known_label"
            ),
        ),
        migrations.AddConstraint(
            model_name="dispute",
            constraint=models.UniqueConstraint(
                condition=models.Q(("settlement", None)), fields=("response", "wording"), name="one_open_dispute"
            ),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(fields=["reviewer", "ending", "expires_at"], name="leases_of_reviewer"),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ending", "")), fields=("response",), name="one_lease_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="outlier",
            constraint=models.UniqueConstraint(fields=("candidacy", "response"), name="one_outlier_per_response"),
        ),
        migrations.AddIndex(
            model_name="spot",
            index=models.Index(
                condition=models.Q(("done", False)), fields=["candidacy", "due_from"], name="waiting_spots"
            ),
        ),
        migrations.AddConstraint(
            model_name="spot",
            constraint=models.UniqueConstraint(fields=("candidacy", "response"), name="one_spot_per_response"),
        ),
    ]
