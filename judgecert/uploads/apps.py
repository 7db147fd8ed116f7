from django.apps import AppConfig


class UploadsConfig(AppConfig):
    name = "judgecert.uploads"

    def ready(self) -> None:
        from core import jobs
        from judgecert.uploads import storage

        jobs.handlers[storage.EXPIRE] = storage.expire
