from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("certification", "0010_successors"),
    ]

    operations = [
        migrations.AddField(
            model_name="spotcheck",
            name="method_number",
            field=models.IntegerField(default=1),
        ),
    ]
