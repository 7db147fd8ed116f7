import django.db.models.deletion
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("judges", "0009_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="Text",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", core.fields.KeyText(max_length=64, unique=True)),
                ("span_key", core.fields.KeyText(db_index=True, max_length=49)),
                ("response_key", core.fields.KeyText(db_index=True, max_length=49)),
                ("sender", models.CharField(max_length=150)),
                ("surfaces", core.fields.JSONText()),
                ("position", models.BigIntegerField()),
                ("received_at", models.DateTimeField(db_index=True)),
                ("body", core.fields.JSONText()),
                ("root_key", core.fields.KeyText(db_index=True, max_length=49)),
                ("is_span", models.BooleanField()),
                ("output_digest", models.CharField(max_length=64)),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["sender", "position"], name="text_in_line")],
            },
        ),
        migrations.CreateModel(
            name="Score",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", core.fields.KeyText(max_length=64, unique=True)),
                ("span_key", core.fields.KeyText(db_index=True, max_length=49)),
                ("response_key", core.fields.KeyText(db_index=True, max_length=49)),
                ("sender", models.CharField(max_length=150)),
                ("surfaces", core.fields.JSONText()),
                ("position", models.BigIntegerField()),
                ("received_at", models.DateTimeField(db_index=True)),
                ("body", core.fields.JSONText()),
                ("outcome", models.CharField(default="", max_length=16)),
                ("counted", models.BooleanField(default=False)),
                ("name", models.CharField(default="", max_length=200)),
                ("verdict", models.CharField(default="", max_length=8)),
                ("is_evidence", models.BooleanField(default=False)),
                ("has_text", models.BooleanField(default=False)),
                (
                    "cell",
                    models.ForeignKey(
                        db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, to="judges.cell"
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["sender", "position"], name="score_in_line"),
                    models.Index(condition=models.Q(("outcome", "")), fields=["received_at"], name="scores_waiting"),
                ],
            },
        ),
        migrations.CreateModel(
            name="ScoreCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateTimeField()),
                ("name", models.CharField(max_length=200)),
                ("outcome", models.CharField(max_length=16)),
                ("verdict", models.CharField(max_length=8)),
                ("is_evidence", models.BooleanField()),
                ("scores", models.BigIntegerField()),
                ("example", models.TextField()),
                ("last_at", models.DateTimeField()),
                (
                    "cell",
                    models.ForeignKey(
                        db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, to="judges.cell"
                    ),
                ),
                (
                    "identity",
                    models.ForeignKey(
                        db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, to="judges.identity"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["cell", "since"], name="score_counts_of_cell")],
            },
        ),
    ]
