from django.db import migrations, models

from core.canonical import canonical
from judges.property_order import order_digest


def digest_orders(apps, schema_editor):
    """A present identity takes its judge's order: the judge is saved at every apply, and the identity only once."""
    identities = apps.get_model("judges", "Identity").objects.using(schema_editor.connection.alias)
    for pk in list(identities.values_list("pk", flat=True)):
        identity = identities.select_related("cell__judge").get(pk=pk)
        judge, applied = identity.document["judge"], identity.cell.judge.spec.get("params")
        if identity.cell.current_identity_id == pk and applied and canonical(applied) == canonical(judge.get("params")):
            judge["params"] = applied
        identity.order_digest = order_digest(judge.get("params", {}))
        identity.save(update_fields=["document", "order_digest"])


class Migration(migrations.Migration):
    dependencies = [("judges", "0003_checked_keys")]

    operations = [
        migrations.RemoveConstraint("identity", "one_identity_per_fingerprint"),
        migrations.AddField("identity", "order_digest", models.CharField(max_length=64, default="")),
        migrations.AddConstraint(
            "identity",
            models.UniqueConstraint(fields=["cell", "fingerprint", "order_digest"], name="one_identity_per_version"),
        ),
        migrations.RunPython(digest_orders, migrations.RunPython.noop),
    ]
