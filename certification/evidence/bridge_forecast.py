"""How many more labels a bridge will take, by playing out its disagreements and its reserve."""

import numpy as np

from certification.evidence.dossier import Dossier
from certification.rules.bridge import Bridge, BridgeDocument, as_arrays
from certification.stats.discrimination import Outcome, Sample, Truth
from certification.stats.forecast import HORIZON, Forecast, plausible_judges, spread

RUNS = 50


def forecast_bridge(dossier: Dossier, document: BridgeDocument, rng: np.random.Generator) -> Forecast:
    """Take each disagreement that is still unlabelled as an even bet, and the reserve as like the rows."""
    names, counted, bars = dossier.names, dossier.sample, dossier.bars
    rows, changes = as_arrays(dossier.method, document, names)
    open_bets = [[one["labels"].get(name, "") is None for name in names] for one in document["disagreements"]]
    unlabelled = np.array(open_bets, dtype=bool).reshape(changes.truth.shape)
    waiting = sum(None in one["labels"].values() for one in (*document["rows"], *document["disagreements"]))
    done, horizon = len(counted.truth), min(bars.max_labels, len(counted.truth) + HORIZON)
    tallies = [(dossier.tally.dimensions[name].clusters.flagged, dossier.tally.n) for name in names]
    judges = np.concatenate(
        [plausible_judges(rows.flagged[:, at], rows.truth[:, at], tally, rng) for at, tally in enumerate(tallies)],
        axis=2,
    )

    labels, checks, passes = [], [], []
    for failure, catch, false_rejection in judges.swapaxes(0, 1)[:RUNS]:
        truth = np.where(unlabelled, rng.integers(2, size=unlabelled.shape), changes.truth).astype(np.int8)
        fails = rng.random((horizon - done, len(names))) < failure
        flags = rng.random(fails.shape) < np.where(fails, catch, false_rejection)
        reserve = Sample(
            np.concatenate([counted.flagged, flags]), np.concatenate([counted.truth, fails.astype(np.int8)])
        )
        outcome, end = Bridge(dossier.method, rows, changes._replace(truth=truth)).decide(reserve, bars)
        more = max(0, end - done)
        labels.append(waiting + more)
        checks.append((unlabelled & (truth == Truth.FAIL)).any(axis=1).sum() + fails[:more].any(axis=1).sum())
        passes.append(outcome == Outcome.PASSED)
    return Forecast(*spread(labels), float(np.mean(passes)), horizon, int(np.median(checks)))
