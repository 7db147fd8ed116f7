from datetime import timedelta

from django.db import migrations, models


def date_notices(apps, schema_editor):
    """Until now a grant's notices were always those of the last day that it drew."""
    for grant in apps.get_model("grants", "Grant").objects.all():
        drawn = apps.get_model("certification", "SpotCheck").objects.filter(cell=grant.cell_id)
        if grant.notices and (day_end := drawn.aggregate(last=models.Max("due_from"))["last"]):
            grant.noticed_day = (day_end - timedelta(days=1)).date()
            grant.save(update_fields=["noticed_day"])


class Migration(migrations.Migration):
    dependencies = [
        ("certification", "0005_spot_checks_of_cells"),
        ("grants", "0002_silence"),
    ]

    operations = [
        migrations.AddField(model_name="grant", name="method_number", field=models.IntegerField(default=1)),
        migrations.AddField(model_name="grant", name="noticed_day", field=models.DateField(null=True)),
        migrations.RunPython(date_notices, migrations.RunPython.noop),
    ]
