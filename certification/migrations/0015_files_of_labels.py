import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("certification", "0014_trained_on_labels"),
        ("judges", "0009_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="importedlabel",
            name="set_aside",
            field=models.CharField(max_length=10, null=True),
        ),
        migrations.AddField(
            model_name="labelimport",
            name="file",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="label_imports", to="judges.import"
            ),
        ),
    ]
