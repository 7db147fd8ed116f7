from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0007_successors"),
    ]

    operations = [
        migrations.AddField(
            model_name="cell",
            name="telemetry",
            field=core.fields.JSONText(null=True),
        ),
        migrations.AddField(
            model_name="surface",
            name="trace_url",
            field=models.TextField(default=""),
        ),
    ]
