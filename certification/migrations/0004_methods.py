from django.db import migrations, models


def name_method_one(apps, editor):
    apps.get_model("certification", "Candidacy").objects.exclude(frozen_at=None).update(method_number=1)


class Migration(migrations.Migration):
    dependencies = [("certification", "0003_clearer_names")]

    operations = [
        migrations.AddField("candidacy", "awaits", models.CharField(default="", max_length=12)),
        migrations.AddField("candidacy", "method_number", models.IntegerField(null=True)),
        migrations.RunPython(name_method_one),
    ]
