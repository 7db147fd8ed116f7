from django.apps import AppConfig


class UploadsConfig(AppConfig):
    name = "judgecert.uploads"

    def ready(self) -> None:
        from core import jobs
        from judgecert.uploads import stages, storage

        jobs.handlers[stages.ADVANCE] = stages.advance
        jobs.handlers[storage.EXPIRE] = storage.expire
