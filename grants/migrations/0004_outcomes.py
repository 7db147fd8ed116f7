import django.db.models.deletion
from django.db import migrations, models
from django.utils import timezone

import core.fields


def count_stored_calls(apps, schema_editor):
    """Ask for every cell's outcomes. Otherwise a quiet cell would have none until its next call."""
    job, now = apps.get_model("core", "Job"), timezone.now()
    cells = apps.get_model("judges", "Cell").objects.values_list("id", flat=True)
    job.objects.bulk_create(job(name="outcomes", key=cell, ticket=1, due_at=now) for cell in cells)


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_append_only"),
        ("grants", "0003_two_speeds"),
        ("judges", "0008_telemetry_and_trace_links"),
    ]

    operations = [
        migrations.CreateModel(
            name="CellOutcomes",
            fields=[
                (
                    "cell",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="outcomes",
                        serialize=False,
                        to="judges.cell",
                    ),
                ),
                ("counted_through", models.BigIntegerField(default=0)),
                ("reported_at", models.DateTimeField(null=True)),
                ("drafts", models.BigIntegerField(default=0)),
                ("headline", core.fields.JSONText(null=True)),
                ("periods", core.fields.JSONText(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="OutcomeCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("week", models.DateField()),
                ("arrived", models.DateField()),
                ("fair", models.BooleanField()),
                ("counts", core.fields.JSONText(default=dict)),
                (
                    "identity",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.identity"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("identity", "arrived", "week", "fair"), name="one_outcome_count_a_day"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Reflection",
            fields=[
                (
                    "first_call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="judges.call",
                    ),
                ),
                ("counts", core.fields.JSONText()),
                ("unresolved", models.BooleanField()),
                (
                    "cell",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.cell"),
                ),
                (
                    "delivered_call",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="judges.call",
                    ),
                ),
                (
                    "response",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.response"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("unresolved", True)), fields=["cell", "first_call"], name="unresolved"
                    )
                ],
            },
        ),
        migrations.RunPython(count_stored_calls, migrations.RunPython.noop),
    ]
