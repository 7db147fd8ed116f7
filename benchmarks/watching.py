"""A simulated cell's spot checks, day by day, at the product's own pace and through its own detectors."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.successors import joined
from certification.rules.pace import Error, Monitoring
from certification.stats.detection import detector
from certification.stats.discrimination import Flags, Sample, Truth
from judges.contracts.schema import Policy


class Drawn(NamedTuple):
    """One draw. The retries are true where people fail them."""

    drafts: Sample
    retries: Flags
    suspects: int


class Watch:
    """Draws from the responses that it is given, in their order. Each check is labelled on the day it is drawn."""

    def __init__(self, rules: Monitoring, policy: Policy, drafts: Sample, retries: Flags) -> None:
        self.rules, self.policy, self.day = rules, policy, 0
        self.noticed_day: int | None = None
        self._drafts_seen = self._retries_seen = 0
        self._drafts, self._retries = drafts, retries
        self._read()

    def change(self, drafts: Sample, retries: Flags) -> None:
        """Draw from these from now on. The detectors keep what they have seen."""
        self._drafts = joined([self._drafts.first(self._drafts_seen), drafts])
        self._retries = np.concatenate([self._retries[: self._retries_seen], retries])
        self._read()

    def draw(self, *, whole_day: bool = True) -> Drawn:
        """Draw a day, or the part of one that ends with a grant."""
        since_notice = None if self.noticed_day is None else self.day - self.noticed_day
        raised = self.rules.raised((error, readings[self._seen(error)]) for error, readings in self._readings.items())
        pace = self.rules.pace(self.policy, noticed=self.rules.is_noticed(since_notice), raised=raised)
        drafts = slice(self._drafts_seen, self._drafts_seen + pace.drafts)
        retries = slice(self._retries_seen, self._retries_seen + pace.retries)
        self._drafts_seen, self._retries_seen = drafts.stop, retries.stop
        if max(drafts.stop, retries.stop) > self._read_to:
            self._read()
        suspects_are_due = pace.suspect_days == 1 or (whole_day and self.day % pace.suspect_days == 0)
        self.day += whole_day
        sample = Sample(self._drafts.flagged[drafts], self._drafts.truth[drafts])
        return Drawn(sample, self._retries[retries], pace.suspects * suspects_are_due)

    @property
    def revoked(self) -> bool:
        return any(self._seen(error) >= alarm for error, alarm in self._alarms.items())

    def _seen(self, error: Error) -> int:
        return self._retries_seen if error == Error.GAMING else self._drafts_seen

    def _read(self) -> None:
        """Work out each kind's highest reading after each draw, some way ahead. The pace only says how far they get."""
        self._read_to = 4 * max(self._drafts_seen, self._retries_seen, 400)
        drafts, retries = self._drafts.first(self._read_to), self._retries[: self._read_to]
        fails = (drafts.truth == Truth.FAIL).T
        wrong = fails != drafts.flagged.T
        feeds = {
            Error.MISSES: zip(wrong, fails, strict=True),
            Error.FALSE_REJECTIONS: zip(wrong, ~fails, strict=True),
            Error.GAMING: [(retries, np.ones_like(retries))],
        }
        self._readings = {
            error: np.max([_readings(errors, fed, error.bar(self.policy)) for errors, fed in feed], axis=0)
            for error, feed in feeds.items()
        }
        self._alarms = {
            error: min(np.flatnonzero(readings >= self.rules.revokes_at[error])[:1], default=np.inf)
            for error, readings in self._readings.items()
        }


def _readings(errors: Flags, fed: Flags, bar: float) -> NDArray[np.float64]:
    """Give a detector's reading before any draw and after each, although only those that are `fed` move it."""
    return np.pad(detector(errors[fed], bar), (1, 0))[np.pad(np.cumsum(fed), (1, 0))]
