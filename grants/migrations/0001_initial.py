import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("certification", "0001_initial"),
        ("judges", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("message_id", models.UUIDField(default=uuid.uuid4)),
                ("url", models.TextField()),
                ("body", models.TextField()),
                ("attempts", models.IntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="DecisionCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("on_retry", models.BooleanField()),
                ("reason", models.CharField(max_length=24)),
                ("times", models.BigIntegerField()),
                (
                    "cell",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.cell"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("cell", "on_retry", "reason"), name="one_count_per_reason")
                ],
            },
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.IntegerField()),
                ("max_retries", models.IntegerField()),
                ("issued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("drawn_through", models.BigIntegerField()),
                ("notices", core.fields.JSONText(default=list)),
                ("announced", models.CharField(default="", max_length=16)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("revoked_by", models.CharField(default="", max_length=150)),
                ("cause", models.CharField(default="", max_length=24)),
                ("detail", models.TextField(default="")),
                ("examples", core.fields.JSONText(default=list)),
                (
                    "cell",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="grants", to="judges.cell"
                    ),
                ),
                (
                    "certificate",
                    models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to="certification.certificate"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked_at", None)), fields=("cell",), name="one_grant_at_a_time"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("max_retries__range", (1, 5))), name="retry_cap_in_range"
                    ),
                ],
            },
        ),
    ]
