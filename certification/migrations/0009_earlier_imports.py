from collections import Counter
from datetime import timedelta

from django.db import migrations

PAUSE = timedelta(seconds=0.25)  # The labels of one batch were made within microseconds of each other.


def files_of(labels):
    """Group labels into the files, or batches of a file, that they must have come in."""
    file = []
    for label in labels:
        if file and (origin(label) != origin(file[-1]) or label.created_at - file[-1].created_at > PAUSE):
            yield file
            file = []
        file.append(label)
    if file:
        yield file


def origin(label):
    return {"surface_id": label.surface_id, "reviewer_id": label.reviewer_id, "entered_by": label.entered_by}


def record_earlier_imports(apps, editor):
    Label, LabelImport, ImportedLabel = (
        apps.get_model("certification", name) for name in ("Label", "LabelImport", "ImportedLabel")
    )
    columns = ("id", "surface_id", "reviewer_id", "entered_by", "created_at", "question_digest")
    labels = Label.objects.filter(source="import").order_by("surface_id", "id").values_list(*columns, named=True)
    for file in files_of(labels):
        sizes = dict(Counter(label.question_digest for label in file))
        made = LabelImport.objects.create(**origin(file[0]), created_at=file[0].created_at, sizes=sizes)
        links = (ImportedLabel(label_id=label.id, label_import=made) for label in file)
        ImportedLabel.objects.bulk_create(links, batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [("certification", "0008_label_imports")]

    operations = [migrations.RunPython(record_earlier_imports)]
