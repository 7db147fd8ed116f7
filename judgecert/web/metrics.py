"""Prometheus metrics. All are read from the database, so every web process gives the same answer."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import get_args

from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel, Field

from certification.lifecycle.candidacies import current_candidacies
from certification.review.disputes import open_disputes
from certification.rules.gate import State
from core.accounts.roles import Role
from core.http.api import Route, operation
from core.models import Job
from grants.models import DecisionCount, Delivery
from grants.monitoring.neglect import Suspension
from grants.reasons import Reason
from grants.status import Status, latest_grants
from grants.webhooks import gone_endpoints
from judgecert.web.cell_metrics import BusiestCells


class Site(Collector):
    def collect(self) -> Iterator[Metric]:
        decisions = CounterMetricFamily("judgecert_decisions", "Decisions on live calls.", labels=["reason"])
        counted = dict(DecisionCount.objects.values_list("reason").annotate(Sum("times")))
        for reason in get_args(Reason):  # Prometheus sees no increase in a counter that first appears at 1.
            decisions.add_metric([reason], counted.get(reason, 0))
        yield decisions

        latest, now = latest_grants().values(), timezone.now()
        grants = dict.fromkeys(get_args(Status), 0) | Counter(one.status_at(now)[0] for one in latest)
        yield _gauge("grants", "Cells, by the status of their grant.", "status", grants)
        reasons = Counter(one.status_at(now)[1] for one in latest)
        suspended = {reason.value: reasons[reason] for reason in Suspension}
        yield _gauge("grants_suspended", "Suspended grants, by reason.", "reason", suspended)
        silent = sum(one.silent_since(now) is not None for one in latest)
        yield GaugeMetricFamily("judgecert_grants_unmonitored", "Grants with no live call for a week.", silent)
        states = dict(current_candidacies().values_list("state").annotate(Count("id")))
        yield _gauge("cells", "Cells, by state.", "state", dict.fromkeys(map(str, State), 0) | states)

        reviewing = current_candidacies().filter(state=State.REVIEWING)
        oldest = {
            "certification": reviewing.aggregate(at=Min("frozen_at"))["at"],
            "monitoring": min(filter(None, (one.debt.since for one in latest if one.is_live)), default=None),
            "disputes": open_disputes().aggregate(at=Min("opened_at"))["at"],
        }
        ages = {queue: _age(since) for queue, since in oldest.items()}
        yield _gauge("queue_age_seconds", "How long the oldest work for people has waited.", "queue", ages)

        lag = _age(Job.objects.aggregate(at=Min("due_at"))["at"])
        yield GaugeMetricFamily("judgecert_job_lag_seconds", "How long the oldest due job has waited.", lag)
        failing, refused = Job.objects.filter(failures__gt=0), Delivery.objects.filter(attempts__gt=0)
        yield GaugeMetricFamily("judgecert_jobs_failing", "Jobs whose last run failed.", failing.count())
        yield GaugeMetricFamily("judgecert_webhooks_failing", "Webhooks that were not taken.", refused.count())
        gone = gone_endpoints().count()
        yield GaugeMetricFamily("judgecert_webhook_endpoints_gone", "Receivers that answered 410.", gone)


def _gauge(name: str, about: str, label: str, values: dict[str, int] | dict[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"judgecert_{name}", about, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


def _age(since: datetime | None) -> float:
    return max(0.0, (timezone.now() - since).total_seconds()) if since else 0.0


class Scrape(BaseModel):
    cells: int = Field(200, ge=0, le=100_000)


class Metrics(Route):
    @operation(
        Role.AUDITOR, Role.OPERATOR, name="read_metrics", query=Scrape, reply={(200, "text/plain"): OpenApiTypes.STR}
    )
    def get(self, request: HttpRequest, query: Scrape) -> HttpResponse:
        """Metrics in Prometheus's text format, with the outcomes of the busiest `cells`."""
        registry = CollectorRegistry()
        registry.register(Site())
        registry.register(BusiestCells(query.cells))
        return HttpResponse(generate_latest(registry), content_type="text/plain; version=0.0.4; charset=utf-8")
