from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0005_retries_of_call"),
    ]

    operations = [
        migrations.AddField(
            model_name="call",
            name="backfill",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="cell",
            name="failing_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="call",
            name="use",
            field=models.CharField(
                choices=[
                    ("evidence", "Evidence"),
                    ("repeat", "Repeat"),
                    ("retry", "Retry"),
                    ("probe", "Probe"),
                    ("replay", "Replay"),
                    ("test", "Test"),
                    ("before_cut", "Before Cut"),
                    ("outage", "Outage"),
                    ("mismatch", "Mismatch"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("backfill", False), ("mode", "live")),
                fields=["identity", "id"],
                name="timely_calls",
            ),
        ),
    ]
