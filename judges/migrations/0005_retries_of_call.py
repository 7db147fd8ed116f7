from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0004_property_order"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("retry_of", ""), _negated=True), fields=["retry_of"], name="retries_of_call"
            ),
        ),
    ]
