from django.db import migrations


def record_earlier_files(apps, editor):
    """Give each earlier import of labels a record, so that it can be withdrawn. Its file's name was not kept."""
    Import, LabelImport = apps.get_model("judges", "Import"), apps.get_model("certification", "LabelImport")
    for source in LabelImport.objects.order_by("id"):
        source.file = Import.objects.create(
            kind="labels",
            surface_id=source.surface_id,
            entered_by=source.entered_by,
            created_at=source.created_at,
            counts={"new": sum(source.sizes.values())},
            finished=True,
        )
        source.save(update_fields=["file"])


class Migration(migrations.Migration):
    dependencies = [("certification", "0015_files_of_labels")]

    operations = [migrations.RunPython(record_earlier_files)]
