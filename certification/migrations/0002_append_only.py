from django.db import migrations

from core.triggers import append_only


class Migration(migrations.Migration):
    dependencies = [("certification", "0001_initial")]
    operations = [
        append_only("certification_label"),
        append_only("certification_framerow"),
        append_only("certification_certificate"),
    ]
