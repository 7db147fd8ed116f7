"""Whether scores were lost according to their verdicts, and how far that could flatter a judge."""

from dataclasses import dataclass

from judges.contracts.schema import Policy

LEAST_RATIO = 1.05  # Between the shares of flags and of passes that were kept. It moves a rate by about a point.
CHANCE = 0.01


@dataclass
class Tilt:
    """One dimension's flags and passes, by whether they became calls."""

    name: str
    flags_kept: int = 0
    flags_lost: int = 0
    passes_kept: int = 0
    passes_lost: int = 0

    @property
    def flags(self) -> int:
        return self.flags_kept + self.flags_lost

    @property
    def passes(self) -> int:
        return self.passes_kept + self.passes_lost

    @property
    def lost(self) -> int:
        return self.flags_lost + self.passes_lost

    @property
    def share_of_flags_lost(self) -> float:
        return self.flags_lost / max(1, self.flags)

    @property
    def share_of_passes_lost(self) -> float:
        return self.passes_lost / max(1, self.passes)

    @property
    def is_lopsided(self) -> bool:
        """Whether one verdict was kept more often than the other, by enough to matter and by more than chance."""
        rarer, commoner = sorted([1 - self.share_of_flags_lost, 1 - self.share_of_passes_lost])
        if not (self.flags and self.passes and commoner > LEAST_RATIO * rarer):
            return False
        from scipy.stats import fisher_exact  # Here, so that a cell with no such losses never loads it.

        table = [[self.flags_kept, self.flags_lost], [self.passes_kept, self.passes_lost]]
        return bool(fisher_exact(table).pvalue < CHANCE)

    def true_rate(self, seen: float) -> float:
        """Give the share of some responses that the judge really flags, if it flags `seen` of those that were kept."""
        flags, passes = seen * (1 - self.share_of_passes_lost), (1 - seen) * (1 - self.share_of_flags_lost)
        return flags / (flags + passes)

    def describe(self, policy: Policy) -> str:
        """Say what a lopsided loss does. Lost passes hide misses, and lost flags hide false rejections."""
        if self.share_of_passes_lost > self.share_of_flags_lost:
            bar, does = policy.min_catch, "catches {:.0%} of failures would seem to catch {:.0%}"
        else:
            bar, does = policy.max_false_rejection, "rejects {:.0%} of good responses would seem to reject {:.0%}"
        return (
            f"Telemetry lost {self.share_of_passes_lost:.0%} of the passes on {self.name!r}, and "
            f"{self.share_of_flags_lost:.0%} of the flags. A judge that {does.format(self.true_rate(bar), bar)}."
        )
