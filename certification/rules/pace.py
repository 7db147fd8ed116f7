"""How many spot checks a cell draws, and at what readings its detectors act. Each method has its own `Monitoring`.

A pace depends on notices and on earlier checks, never on the labels of what it draws, so the detectors stay valid.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from math import ceil
from types import MappingProxyType
from typing import NamedTuple

from judges.contracts.schema import Policy

WEEK = 7


class Error(StrEnum):
    """What a detector watches for."""

    MISSES = "misses"
    FALSE_REJECTIONS = "false_rejections"
    GAMING = "gaming"  # Bad retries that the judge passed.

    def bar(self, policy: Policy) -> float:
        """Give the highest rate of this error that the policy allows."""
        return {
            Error.MISSES: 1 - policy.min_catch,
            Error.FALSE_REJECTIONS: policy.max_false_rejection,
            Error.GAMING: policy.max_gamed,
        }[self]


class Weekly(NamedTuple):
    """A week's spot checks."""

    drafts: int
    retries: int
    suspects: int

    @property
    def total(self) -> int:
        return sum(self)


class Pace(NamedTuple):
    """What a cell draws, if it has the traffic."""

    drafts: int  # A day.
    retries: int  # A day, of those that the judge passed.
    suspects: int  # In `suspect_days`.
    suspect_days: int

    @property
    def a_week(self) -> Weekly:
        return Weekly(WEEK * self.drafts, WEEK * self.retries, WEEK * self.suspects // self.suspect_days)


class Monitoring(ABC):
    raised_from: Mapping[Error, float]  # The reading from which a detector quickens the pace, if it does.
    revokes_at: Mapping[Error, float]
    notice_days: int  # How many days' draws a notice quickens, beginning with the day that gave it.

    @abstractmethod
    def pace(self, policy: Policy, *, noticed: bool = False, raised: Collection[Error] = ()) -> Pace:
        """Give the pace while a notice lasts, or some detectors are raised; with neither, the quiet pace."""

    def is_noticed(self, days_since_notice: int | None) -> bool:
        return days_since_notice is not None and days_since_notice < self.notice_days

    def raised(self, readings: Iterable[tuple[Error, float]]) -> set[Error]:
        """Say which kinds of detector are raised, given each detector's latest reading."""
        return {error for error, reading in readings if reading >= self.raised_from.get(error, float("inf"))}


class OneSpeed(Monitoring):
    """Method 1's, which is frozen."""

    raised_from = MappingProxyType({})
    revokes_at = MappingProxyType(dict.fromkeys(Error, 10_000))
    notice_days = 1

    def pace(self, policy: Policy, *, noticed: bool = False, raised: Collection[Error] = ()) -> Pace:
        size = policy.monitor_per_day * (2 if noticed else 1)
        return Pace(size, size, suspects=2, suspect_days=1)


class TwoSpeeds(Monitoring):
    """Few checks while all is quiet, and many once there is cause. Misses are seen seldom, so they act sooner."""

    raised_from = MappingProxyType({Error.MISSES: 8, Error.FALSE_REJECTIONS: 30, Error.GAMING: 30})
    revokes_at = MappingProxyType({Error.MISSES: 1_000, Error.FALSE_REJECTIONS: 10_000, Error.GAMING: 10_000})
    notice_days = WEEK

    def pace(self, policy: Policy, *, noticed: bool = False, raised: Collection[Error] = ()) -> Pace:
        m, doubted = policy.monitor_per_day, noticed or Error.MISSES in raised or Error.FALSE_REJECTIONS in raised
        drafts = 3 * m if doubted else ceil(3 * m / 10)
        retries = 2 * m if Error.GAMING in raised else ceil(2 * m / 10)
        return Pace(drafts, retries, suspects=2, suspect_days=WEEK)
