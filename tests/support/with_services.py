"""Run a command with DATABASE_URL and REDIS_URL naming servers that last only as long as it does."""

import os
import subprocess
import sys

import django

if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from tests.support.services import Postgres, Redis

    # Tests roll back, so autovacuum would find every table empty, and have their queries planned for that.
    with Postgres(autovacuum="off", fsync="off") as postgres, Redis() as redis:
        addresses = {"DATABASE_URL": postgres.new_database("judgecert"), "REDIS_URL": redis.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | addresses).returncode)
