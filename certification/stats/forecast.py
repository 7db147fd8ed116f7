"""How many more labels a review will take, by playing it out under judges that fit the evidence so far."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from certification.stats.discrimination import Bars, Flags, Sample, Truth, Truths

RUNS = 400
COVERAGE = 0.8
CANDIDATES = 20_000
HORIZON = 3000

# Beta priors for a judge that someone thought worth certifying. A few dozen labels outweigh them.
FAILURE_PRIOR = (1.0, 3.0)
CATCH_PRIOR = (3.0, 1.0)
FALSE_REJECTION_PRIOR = (1.0, 12.0)


@dataclass(frozen=True)
class Forecast:
    """Further labels until the review ends, either way: a range that holds 80% of runs, and their median."""

    low: int
    median: int
    high: int
    odds_of_passing: float
    horizon: int  # The odds are of passing within this many labels in all.
    checks: int = 0  # The median of the failures among those labels. Each costs one more where failures are checked.
    labelled: int = 0  # The median of the further rows that it will count and that need no label, since they have one.


class Ahead(NamedTuple):
    """Rows that are labelled already, though the count has not reached them."""

    rows: Sample
    # For each row to come, which of `rows` it is, or -1. One line for each run, or one for all.
    places: NDArray[np.int64]


def forecast(
    counted: Sample,
    *,
    flag_counts: list[tuple[int, int]],
    standings: Callable[[Sample, Bars], tuple[Flags, Flags]],
    bars: Bars,
    rng: np.random.Generator,
    ahead: Ahead | None = None,
) -> Forecast:
    """Play the review on from its `counted` rows. `flag_counts` is each dimension's (flagged, all) so far."""
    flagged, truth = counted.flagged, counted.truth
    done, horizon = len(truth), horizon_of(len(truth), bars)
    passes, rejects = np.ones((RUNS, horizon), dtype=bool), np.zeros((RUNS, horizon), dtype=bool)
    failures = np.zeros((RUNS, horizon - done), dtype=bool)
    known, places = ahead or (counted.first(0), np.full(horizon - done, -1))
    places = np.broadcast_to(places, failures.shape)
    free, all_flagged, all_truth = places >= 0, np.vstack([flagged, known.flagged]), np.vstack([truth, known.truth])
    for column, counts in enumerate(flag_counts):
        failure, catch, false_rejection = plausible_judges(all_flagged[:, column], all_truth[:, column], counts, rng)
        fails = rng.random((RUNS, horizon - done), dtype=np.float32) < failure
        flags = rng.random(fails.shape, dtype=np.float32) < np.where(fails, catch, false_rejection)
        found = fails.astype(np.int8)
        flags[free], found[free] = known.flagged[places[free], column], known.truth[places[free], column]
        played = Sample(
            _continued(flagged[:, column], flags), _continued(truth[:, column], found), likeness=counted.likeness
        )
        failures |= found == Truth.FAIL
        passing, rejecting = standings(played, bars)
        passes &= passing
        rejects |= rejecting

    ends = passes | rejects
    ends[:, :done] = False
    ends[:, -1] = True
    last = ends.argmax(axis=1)
    odds = (passes & ~rejects)[np.arange(RUNS), last].mean()
    reached = np.arange(done, horizon) <= last[:, None]
    checks, labelled = (int(np.median((rows & reached).sum(axis=1))) for rows in (failures, free))
    return Forecast(*spread((reached & ~free).sum(axis=1)), float(odds), horizon, checks, labelled)


def horizon_of(counted: int, bars: Bars) -> int:
    return min(bars.max_labels, counted + HORIZON)


def spread(labels: ArrayLike) -> tuple[int, int, int]:
    """Give the narrowest range that holds 80% of the runs, with their median between its ends.

    Not the central range: many runs end exactly at the first or the last label allowed.
    """
    labels = np.sort(labels)
    span = round(COVERAGE * len(labels)) - 1
    start = int((labels[span:] - labels[:-span]).argmin())
    return int(labels[start]), int(np.median(labels)), int(labels[start + span])


def _continued(so_far: NDArray[Any], future: NDArray[Any]) -> NDArray[Any]:
    past = np.broadcast_to(so_far, (RUNS, len(so_far)))
    return np.concatenate([past, future.astype(so_far.dtype)], axis=1)[..., None]


def plausible_judges(
    flagged: Flags, truth: Truths, flag_counts: tuple[int, int], rng: np.random.Generator
) -> NDArray[np.float64]:
    """Draw failure, catch and false-rejection rates from what the labels and the flagged share allow."""
    failed, passed = truth == Truth.FAIL, truth == Truth.PASS

    def updated(prior: tuple[float, float], yes: Flags, no: Flags) -> NDArray[np.float64]:
        return rng.beta(prior[0] + yes.sum(), prior[1] + no.sum(), CANDIDATES)

    failure = updated(FAILURE_PRIOR, failed, passed)
    catch = updated(CATCH_PRIOR, failed & flagged, failed & ~flagged)
    false_rejection = updated(FALSE_REJECTION_PRIOR, passed & flagged, passed & ~flagged)

    # The calls that nobody has labelled still show how often the judge flags.
    k, n = max(0, flag_counts[0] - flagged.sum()), max(0, flag_counts[1] - len(flagged))
    share = (failure * catch + (1 - failure) * false_rejection).clip(1e-12, 1 - 1e-12)
    log_weight = (min(k, n) * np.log(share) + max(0, n - k) * np.log1p(-share)) * min(1, 2000 / max(1, n))
    weight = np.exp(log_weight - log_weight.max())
    chosen = rng.choice(CANDIDATES, RUNS, p=weight / weight.sum())
    return np.stack([failure, catch, false_rejection])[:, chosen, None]
