"""Each cell's outcomes as Prometheus metrics. They are read as a job stored them, so a scrape estimates nothing."""

from collections.abc import Callable, Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from grants.models import CellOutcomes
from grants.outcomes.figures import Estimate, Figures, figures_of
from grants.outcomes.periods import Headline

# Gauges, since a late retry or a withdrawn import can lower any of them.
TOTALS: dict[str, tuple[str, Callable[[Figures], float | None]]] = {
    "first_drafts": ("First drafts that count as evidence.", lambda one: one.first_drafts),
    "flagged_drafts": ("Those that the judge flagged.", lambda one: one.flagged),
    "drafts_sent_back": ("First drafts that were retried.", lambda one: one.sent_back),
    "unresolved": ("Responses that were delivered still flagged.", lambda one: one.unresolved),
    "added_calls": ("Model calls that reflection added.", lambda one: one.added_calls.total),
    "added_seconds": ("Their seconds, as reported.", lambda one: one.added_seconds.total),
    "added_cost": ("Their cost, as reported.", lambda one: one.added_cost.total),
}
ESTIMATES: dict[str, tuple[str, Callable[[Figures], Estimate | None]]] = {
    "first_draft_failure_ratio": ("The true failure rate of first drafts.", lambda one: one.first_draft_failure_rate),
    "delivered_failure_ratio": ("The true failure rate of deliveries.", lambda one: one.delivered_failure_rate),
    "net_failures_prevented": ("Failures prevented, less good drafts spoiled.", lambda one: one.net_failures_prevented),
    "cost_of_a_fix": ("The cost of one real fix.", lambda one: one.one_real_fix.cost if one.one_real_fix else None),
}


class BusiestCells(Collector):
    """Every series costs Prometheus memory, so only the cells with the most first drafts have any."""

    def __init__(self, most: int) -> None:
        self.most = most

    def collect(self) -> Iterator[Metric]:
        busy = CellOutcomes.objects.filter(drafts__gt=0)
        rows = busy.order_by("-drafts", "cell_id").values_list("cell__name", "headline")[: self.most]
        headlines = {name: Headline.model_validate(stored) for name, stored in rows}
        left_out = max(0, busy.count() - len(headlines))
        yield GaugeMetricFamily("judgecert_cells_without_series", "Cells with outcomes past the limit.", left_out)

        whole = {cell: figures_of(one.whole) for cell, one in headlines.items()}
        for name, (about, read) in TOTALS.items():
            gauge = GaugeMetricFamily(f"judgecert_cell_{name}", about, labels=["cell"])
            for cell, figures in whole.items():
                if (value := read(figures)) is not None:
                    gauge.add_metric([cell], value)
            yield gauge

        periods = {(cell, "whole"): figures for cell, figures in whole.items()}
        periods |= {(cell, "week"): figures_of(one.latest) for cell, one in headlines.items()}
        for name, (about, estimate) in ESTIMATES.items():
            gauge = GaugeMetricFamily(f"judgecert_cell_{name}", about, labels=["cell", "period", "value"])
            for labels, figures in periods.items():
                for part, value in estimate(figures) or ():
                    gauge.add_metric([*labels, part], value)
            yield gauge
