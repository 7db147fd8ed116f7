"""How broad a soak is, and where it is thin."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from certification.evidence.tally import Tally
from core.prose import count, listing

THIN = 30  # Fewer calls than this say little about a slice.
WEEK = 7
MOST_DAYS = 60


@dataclass
class Slicing:
    title: str
    counts: dict[str, int]
    missing: int = 0  # Calls that do not say.

    @property
    def largest(self) -> int:
        return max([1, self.missing, *self.counts.values()])

    @property
    def thin(self) -> list[str]:
        return [value for value, calls in self.counts.items() if calls < THIN]


def slicings(tally: Tally) -> list[Slicing]:
    named = {"Producer": tally.producers} | {f"Tag: {name}": values for name, values in tally.tags.items()}
    lengths = {_length_range(digits): calls for digits, calls in sorted(tally.lengths.items())}
    return [
        Slicing("Day", _every_day(tally.days)),
        *(Slicing(title, dict(values.most_common()), tally.n - values.total()) for title, values in named.items()),
        Slicing("Length in characters", lengths),
    ]


def concerns(tally: Tally) -> Iterator[str]:
    if len(tally.days) < WEEK:
        yield f"The soak covers {count(len(tally.days), 'day')}. Under a week, it can miss weekly patterns."
    if not tally.tags:
        yield "No call carries a tag, so nothing shows whether every kind of request is covered."
    for slicing in slicings(tally)[:-1]:  # Lengths always have thin tails.
        if empty := [value for value, calls in slicing.counts.items() if not calls]:
            yield f"{slicing.title}: no calls for {_some(empty)}."
        if thin := [value for value in slicing.thin if slicing.counts[value]]:
            yield f"{slicing.title}: fewer than {THIN} calls for {_some(thin)}."
        if slicing.missing:
            yield f"{slicing.title}: not given in {count(slicing.missing, 'call')}."


def _some(values: list[str]) -> str:
    return listing([*values[:4], *([f"{len(values) - 4} more"] if len(values) > 4 else [])])


def _every_day(days: Mapping[str, int]) -> dict[str, int]:
    """The latest days, with those in between that had no calls."""
    if not days:
        return {}
    first, last = date.fromisoformat(min(days)), date.fromisoformat(max(days))
    span = [str(last - timedelta(days=back)) for back in reversed(range(min((last - first).days + 1, MOST_DAYS)))]
    earlier = sum(calls for day, calls in days.items() if day < span[0])
    return ({"earlier": earlier} if earlier else {}) | {day: days.get(day, 0) for day in span}


def _length_range(digits: int) -> str:
    return f"{2 ** (digits - 1):,} to {2**digits - 1:,}" if digits else "no text"
