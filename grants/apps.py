from django.apps import AppConfig


class GrantsConfig(AppConfig):
    name = "grants"

    def ready(self) -> None:
        from certification import signals
        from grants.revocation import on_certificate_withdrawn

        signals.certificate_withdrawn.connect(on_certificate_withdrawn)
