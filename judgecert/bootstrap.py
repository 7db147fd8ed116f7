"""Making the apps importable, and starting Django."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# A wheel keeps the apps in a private folder; in a checkout they lie beside this package.
APPS = PACKAGE / "_apps" if (PACKAGE / "_apps").is_dir() else PACKAGE.parent


def expose_apps() -> None:
    """Put the apps first on the path, ahead of any other distribution's `judges` or `core`."""
    if sys.path[0] != str(APPS):
        sys.path.insert(0, str(APPS))


def start_django() -> None:
    import django
    from django.apps import apps

    if not apps.ready:
        expose_apps()
        # Not setdefault: a variable left over from another project must not pick the settings.
        os.environ["DJANGO_SETTINGS_MODULE"] = "judgecert.settings"
        django.setup()
