from django.db import migrations

import core.fields


class Migration(migrations.Migration):
    dependencies = [
        ("certification", "0011_spot_check_methods"),
    ]

    operations = [
        migrations.AddField(
            model_name="lease",
            name="askings",
            field=core.fields.JSONText(null=True),
        ),
    ]
