import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("certification", "0012_shared_items"),
        ("judges", "0007_successors"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="lease",
            name="late_note",
            field=models.TextField(default=""),
        ),
        migrations.CreateModel(
            name="CritiqueRating",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("right", models.BooleanField()),
                (
                    "call",
                    models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.call"),
                ),
                ("identity", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.identity")),
                (
                    "reviewer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("call", "reviewer"), name="one_rating_per_reviewer")],
            },
        ),
    ]
