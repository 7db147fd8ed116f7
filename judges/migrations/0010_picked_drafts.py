from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0009_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="cell",
            name="picked_in_a_row",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="cell",
            name="picked_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="cell",
            name="unsampled",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="call",
            name="use",
            field=models.CharField(
                choices=[
                    ("evidence", "Evidence"),
                    ("repeat", "Repeat"),
                    ("retry", "Retry"),
                    ("picked", "Picked"),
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
    ]
