"""The product's settings, in a home of their own. DATABASE_URL, where set, picks the database."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="judgecert-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("JUDGECERT_")]:
    del os.environ[_name]
os.environ["JUDGECERT_HOME"] = _home
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, on cores that other workers need.

from judgecert.settings import *  # noqa: E402, F403
from judgecert.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that tests meet real locks.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each new test client scans every static file.
