"""Fill JUDGECERT_HOME with a site whose one cell holds a grant, and print its users' tokens as JSON."""

import json

from judgecert.cli.site import open_site

if __name__ == "__main__":
    open_site()
    from django.contrib.auth.hashers import make_password

    from core.models import User
    from tests.support.api import Api
    from tests.support.live import PASSWORD

    api = Api()
    api.to_grant()
    api.token("aud")
    api.wait()
    User.objects.update(password=make_password(PASSWORD))
    print(json.dumps(api.tokens))
