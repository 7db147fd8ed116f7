from certification.stats.strata import Interval
from grants.outcomes.figures import figures_of
from grants.outcomes.periods import Period, across_cells

NONE = Interval(0, 0, 0)


def period(net, *, replaced=100, once=False):
    shared = {"sent_back": replaced, "replaced": replaced, "producer.calls": replaced}
    counts = shared | {"drafts": 1000, "judge.calls": 1000} | {f"once.{name}": once * n for name, n in shared.items()}
    return Period(counts=counts, measured=counts, first=Interval(0.1, 0.05, 0.2), net_prevented=net)


def test_a_surface_adds_its_facets_gains_and_charges_them_every_cells_cost():
    facts, tone, unmeasured = period(Interval(60, 40, 80), once=True), period(Interval(20, -10, 40)), period(None)
    figures = figures_of(across_cells([facts, tone], [facts, tone, unmeasured]))
    assert dict(figures.net_failures_prevented) == {"estimate": 80, "lower": 30, "upper": 120}
    assert (figures.first_drafts, figures.replaced, figures.first_draft_failure_rate.estimate) == (1000, 100, 0.2)
    assert (figures.one_real_fix.calls.estimate, figures.one_real_fix.cost) == (3100 / 80, None)


def test_an_idle_cell_cannot_say_that_another_gained_nothing():
    idle = period(NONE, replaced=0)
    assert figures_of(across_cells([idle], [idle, period(None, once=True)])).finding == "too_few_labels"


def test_a_proved_loss_is_named_and_has_no_price():
    figures = figures_of(period(Interval(-30, -50, -1)))
    assert (figures.finding, figures.one_real_fix) == ("adds_failures", None)


def test_a_surface_counts_a_shared_label_once_and_no_flag_that_its_estimates_leave_out():
    facts, tone, idle = cells = [period(Interval(60, 40, 80), once=True), period(NONE), period(None)]
    for one, labels in zip(cells, (30, 25, 90), strict=True):
        one.counts |= {"labels.drafts": labels, "checked": 1000, "failed_a_check": 600, "flagged_past_checks": 10}
    figures = figures_of(across_cells([facts, tone], [facts, tone, idle]))
    assert (figures.labels.first_drafts, figures.checks.failed_a_check) == (30, 600)
    assert figures.checks.flagged_past_checks == 20
