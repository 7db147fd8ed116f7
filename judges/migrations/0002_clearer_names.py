from django.db import migrations, models

from core.fields import JSONText


def renamed(model, old, new, field):
    return [migrations.RenameField(model, old, new), migrations.AlterField(model, new, field)]


class Migration(migrations.Migration):
    """Only Python's names change. Every column keeps its own."""

    dependencies = [("judges", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *renamed("call", "content", "content_digest", models.CharField(max_length=64, db_column="content")),
                *renamed("call", "facts", "metadata", JSONText(db_column="facts")),
                *renamed("call", "words", "judge_text", JSONText(db_column="words")),
                *renamed(
                    "identity",
                    "setup",
                    "setup_digest",
                    models.CharField(max_length=64, db_index=True, db_column="setup"),
                ),
            ]
        )
    ]
