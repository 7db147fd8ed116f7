import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import core.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="RememberedChoices",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("columns_digest", models.CharField(db_index=True, max_length=64)),
                ("cell", models.CharField(max_length=259)),
                ("choices", core.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=100)),
                ("joined_name", models.CharField(default="", max_length=100)),
                ("size", models.BigIntegerField()),
                ("digest", models.CharField(max_length=64)),
                ("into", models.CharField(default="", max_length=259)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("choosing", "Choosing"),
                            ("checking", "Checking"),
                            ("checked", "Checked"),
                            ("rechecking", "Rechecking"),
                            ("importing", "Importing"),
                            ("done", "Done"),
                        ],
                        default="choosing",
                        max_length=20,
                    ),
                ),
                ("turn", models.IntegerField(default=0)),
                ("choices", core.fields.JSONText(default=dict)),
                ("plan", core.fields.JSONText(null=True)),
                ("outcome", core.fields.JSONText(null=True)),
                ("trouble", core.fields.JSONText(default="")),
                ("starts", models.IntegerField(default=0)),
                ("progress", models.FloatField(default=0)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("joined", models.BooleanField()),
                ("content", models.BinaryField()),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="chunks", to="uploads.upload"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(
                condition=models.Q(("stage", "done"), _negated=True),
                fields=("owner", "digest"),
                name="one_open_upload_of_a_file",
            ),
        ),
    ]
