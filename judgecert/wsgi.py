"""The web application, with whichever runner of jobs the settings call for."""

import gc

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from judgecert.bootstrap import start_django


def create() -> WSGIHandler:
    start_django()
    if settings.REDIS_URL:
        from judgecert.celery import notify_workers

        notify_workers()
    else:
        from judgecert.embedded import JobThread

        JobThread().start()
    application = WSGIHandler()
    gc.freeze()  # Otherwise each full collection during a request walks every loaded module.
    return application
