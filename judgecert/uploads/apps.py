from django.apps import AppConfig


class UploadsConfig(AppConfig):
    name = "judgecert.uploads"

    def ready(self) -> None:
        from core import jobs
        from judgecert.uploads import models, storage

        jobs.handlers[models.ADVANCE] = _advance
        jobs.handlers[storage.EXPIRE] = storage.expire


def _advance(upload_id: int) -> None:
    """Load the importers only now, since every command would otherwise wait for them."""
    from judgecert.uploads.stages import advance

    advance(upload_id)
