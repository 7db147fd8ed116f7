import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("certification", "0007_trials"),
        ("judges", "0006_outages_and_backfills"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="candidacy",
            name="holds_through_entry",
            field=models.BigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="LabelImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("entered_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("sizes", core.fields.JSONText(default=dict)),
                ("held", core.fields.JSONText(default=dict)),
                ("attestation", core.fields.JSONText(null=True)),
                ("changed_at_entry", models.BigIntegerField(default=0)),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("surface", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.surface")),
            ],
        ),
        migrations.CreateModel(
            name="ImportedLabel",
            fields=[
                (
                    "label",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="imported",
                        serialize=False,
                        to="certification.label",
                    ),
                ),
                ("held_at_entry", models.BigIntegerField(null=True)),
                (
                    "label_import",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="certification.labelimport"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["label_import", "label"], name="labels_of_import")],
            },
        ),
    ]
