import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0008_telemetry_and_trace_links"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("calls", "Calls"), ("labels", "Labels")], max_length=8)),
                ("entered_by", models.CharField(max_length=150)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("file_name", models.CharField(max_length=255)),
                ("settings", core.fields.JSONText(default=dict)),
                ("counts", core.fields.JSONText(default=dict)),
                ("finished", models.BooleanField(default=False)),
                ("key", models.CharField(default="", max_length=64)),
                ("call_spans", core.fields.JSONText(default=list)),
                ("withdrawal", core.fields.JSONText(null=True)),
                ("cell", models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, to="judges.cell")),
                (
                    "surface",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.surface"),
                ),
            ],
        ),
    ]
