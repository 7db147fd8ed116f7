"""Fill JUDGECERT_HOME with a site whose grant is a month old and was never spot-checked.

Its checks are two overdue first drafts, and one retry that is not yet overdue.
"""

from datetime import UTC, datetime, timedelta

import time_machine

from judgecert.cli.site import open_site

if __name__ == "__main__":
    open_site()
    from django.conf import settings
    from django.contrib.auth.hashers import make_password

    from core.models import User
    from tests.support.api import Api
    from tests.support.contracts import call, calls
    from tests.support.live import PASSWORD

    settings.ALLOWED_HOSTS.append("testserver")
    api, now = Api(), datetime.now(UTC)
    with time_machine.travel(now - timedelta(days=30)):
        api.to_grant()
        api.report(calls(2, start=1000))
    with time_machine.travel(now - timedelta(days=2)):
        api.report([call(2000, retry_of="call-1", output="good, and made up")])
    api.wait()
    User.objects.update(password=make_password(PASSWORD))
