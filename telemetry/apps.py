from django.apps import AppConfig


class TelemetryConfig(AppConfig):
    name = "telemetry"

    def ready(self) -> None:
        from certification import signals
        from core import jobs
        from telemetry import expiry, losses

        jobs.handlers[expiry.EXPIRE] = expiry.expire
        signals.status_read.connect(losses.on_status_read)
        signals.frame_growing.connect(losses.on_frame_growing)
        signals.soak_approving.connect(losses.on_soak_approving)
