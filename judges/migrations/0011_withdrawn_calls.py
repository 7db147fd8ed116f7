from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0010_picked_drafts"),
    ]

    operations = [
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
                    ("withdrawn", "Withdrawn"),
                ],
                max_length=12,
            ),
        ),
    ]
