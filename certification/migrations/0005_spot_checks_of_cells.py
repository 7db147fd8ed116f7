from django.db import migrations, models
from django.db.models import F, OuterRef, Q, Subquery


def give_checks_to_cells(apps, _):
    """Checks from before a cut are void, as are those left undone when a candidacy ended: nobody owed them."""
    checks, candidacies = (apps.get_model("certification", name).objects for name in ("SpotCheck", "Candidacy"))
    checks.update(cell=Subquery(candidacies.filter(pk=OuterRef("candidacy")).values("cell")))
    checks.filter(Q(call__lte=F("cell__cut_call_id")) | Q(done=False, candidacy__current=False)).update(void=True)


def check_keys(_, editor):
    """PostgreSQL will not alter a table whose deferred keys are still to be checked."""
    editor.connection.check_constraints(["certification_spot"])


def cell(**options):
    return models.ForeignKey("judges.cell", models.PROTECT, related_name="spot_checks", **options)


class Migration(migrations.Migration):
    dependencies = [("certification", "0004_methods"), ("judges", "0003_checked_keys")]

    operations = [
        migrations.RemoveIndex("spotcheck", "waiting_spots"),
        migrations.AddField("spotcheck", "cell", cell(null=True)),
        migrations.AddField("spotcheck", "void", models.BooleanField(default=False)),
        migrations.RunPython(give_checks_to_cells),
        migrations.RunPython(check_keys),
        migrations.AlterField("spotcheck", "cell", cell()),
        migrations.AddIndex(
            "spotcheck",
            models.Index(fields=["cell", "due_from"], condition=Q(done=False, void=False), name="owed_spot_checks"),
        ),
    ]
