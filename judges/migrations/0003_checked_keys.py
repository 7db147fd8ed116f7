from django.db import migrations, models


def key(model, name, **options):
    field = models.ForeignKey(f"judges.{name}", models.PROTECT, db_index=False, **options)
    return migrations.AlterField(model, name, field)


class Migration(migrations.Migration):
    """The database checks the three keys that ingest copies from a cell."""

    dependencies = [("judges", "0002_clearer_names")]

    operations = [key("call", "cell"), key("call", "identity", null=True), key("response", "surface")]
