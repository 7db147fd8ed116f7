import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import core.fields
import judges.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Cell",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=259, unique=True)),
                ("facet", models.CharField(max_length=64)),
                ("stored_terms", core.fields.JSONText()),
                ("revision", models.IntegerField(default=1)),
                ("changed_by", models.CharField(max_length=150)),
                ("needs_fingerprint", models.BooleanField(default=False)),
                ("cut_at", models.DateTimeField(null=True)),
                ("cut_call_id", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("spec", core.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", core.fields.KeyText(max_length=64)),
                ("body", models.TextField()),
                ("length", models.IntegerField()),
                ("draw", models.BigIntegerField()),
                ("first_seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Rubric",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("spec", core.fields.JSONText()),
            ],
        ),
        migrations.CreateModel(
            name="Surface",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("seed", models.CharField(default=judges.models.new_seed, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Identity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("fingerprint", models.CharField(max_length=64)),
                ("document", core.fields.JSONText()),
                ("facet", core.fields.JSONText()),
                ("model", models.CharField(max_length=200)),
                ("prompt_sha256", models.CharField(max_length=64)),
                ("setup", models.CharField(db_index=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "cell",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="identities", to="judges.cell"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="cell",
            name="current_identity",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="judges.identity"
            ),
        ),
        migrations.AddField(
            model_name="cell",
            name="judge",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.judge"),
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "use",
                    models.CharField(
                        choices=[
                            ("evidence", "Evidence"),
                            ("repeat", "Repeat"),
                            ("retry", "Retry"),
                            ("probe", "Probe"),
                            ("replay", "Replay"),
                            ("test", "Test"),
                            ("before_cut", "Before Cut"),
                            ("mismatch", "Mismatch"),
                        ],
                        max_length=12,
                    ),
                ),
                ("mismatch", models.CharField(default="", max_length=24)),
                ("given_id", core.fields.KeyText(max_length=200)),
                ("model", models.CharField(max_length=200)),
                ("fingerprint", models.CharField(max_length=64)),
                ("content", models.CharField(max_length=64)),
                ("mode", models.CharField(max_length=8)),
                ("at", models.DateTimeField()),
                ("received_at", models.DateTimeField()),
                ("scores", core.fields.JSONText()),
                ("group", models.CharField(max_length=200)),
                ("retry_of", models.CharField(max_length=200)),
                ("facts", core.fields.JSONText()),
                ("words", core.fields.JSONText()),
                (
                    "cell",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="judges.cell",
                    ),
                ),
                (
                    "identity",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="judges.identity",
                    ),
                ),
                ("response", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.response")),
            ],
        ),
        migrations.AddField(
            model_name="cell",
            name="rubric",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.rubric"),
        ),
        migrations.AddField(
            model_name="response",
            name="surface",
            field=models.ForeignKey(
                db_constraint=False, db_index=False, on_delete=django.db.models.deletion.PROTECT, to="judges.surface"
            ),
        ),
        migrations.AddField(
            model_name="cell",
            name="surface",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="judges.surface"),
        ),
        migrations.AddConstraint(
            model_name="identity",
            constraint=models.UniqueConstraint(fields=("cell", "fingerprint"), name="one_identity_per_fingerprint"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["identity", "id"], name="calls_in_order"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(condition=models.Q(("use", "probe")), fields=["identity", "id"], name="probe_calls"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(condition=models.Q(("use", "mismatch")), fields=["cell", "id"], name="mismatched_calls"),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(
                fields=("given_id", "cell", "model", "fingerprint"), name="one_call_per_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("identity__isnull", True), ("use", "mismatch")),
                    models.Q(("identity__isnull", False), models.Q(("use", "mismatch"), _negated=True)),
                    _connector="OR",
                ),
                name="only_mismatches_lack_an_identity",
            ),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(fields=("digest", "surface"), name="one_response_per_digest"),
        ),
    ]
