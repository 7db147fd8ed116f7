from django.apps import AppConfig


class CertificationConfig(AppConfig):
    name = "certification"

    def ready(self) -> None:
        from certification.jobs import REFRESH
        from certification.lifecycle import changes
        from certification.lifecycle.progress import refresh
        from certification.review.queue import on_user_deactivated
        from core import jobs
        from core.accounts.users import user_deactivated
        from judges import signals

        jobs.handlers[REFRESH] = refresh
        signals.cells_created.connect(changes.on_cells_created)
        signals.identity_changed.connect(changes.on_identity_changed)
        signals.terms_changed.connect(changes.on_terms_changed)
        signals.mismatch_seen.connect(changes.on_mismatch_seen)
        signals.calls_arrived.connect(changes.on_calls_arrived)
        signals.calls_withdrawn.connect(changes.on_calls_withdrawn)
        user_deactivated.connect(on_user_deactivated)
