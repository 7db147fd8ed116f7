from django.apps import AppConfig


class GrantsConfig(AppConfig):
    name = "grants"

    def ready(self) -> None:
        from certification import signals
        from core import jobs
        from grants import cautions, issuing, revocation, webhooks
        from grants.monitoring import foresight, outages, picking, rounds
        from grants.outcomes import job as outcomes
        from judges.signals import calls_arrived, calls_withdrawn, identity_changed, terms_changed

        jobs.handlers[rounds.MONITOR] = rounds.monitor
        jobs.handlers[outcomes.OUTCOMES] = outcomes.update_outcomes
        jobs.handlers[webhooks.DELIVER] = webhooks.deliver
        signals.certificate_withdrawn.connect(revocation.on_certificate_withdrawn)
        signals.cut_over.connect(issuing.on_cut_over)
        signals.refreshed.connect(rounds.on_refreshed)
        signals.refreshed.connect(outcomes.on_refreshed)
        signals.spot_checks_closed.connect(rounds.on_spot_checks_closed)
        signals.state_changed.connect(webhooks.on_state_changed)
        signals.dispute_opened.connect(webhooks.on_dispute_opened)
        signals.status_read.connect(cautions.on_status_read)
        signals.checks_foreseen.connect(foresight.on_checks_foreseen)
        calls_arrived.connect(outages.on_calls_arrived)
        calls_arrived.connect(picking.on_calls_arrived)
        calls_withdrawn.connect(picking.on_calls_withdrawn)
        calls_withdrawn.connect(outcomes.on_calls_withdrawn)
        identity_changed.connect(outages.on_contract_changed)
        terms_changed.connect(outages.on_contract_changed)
