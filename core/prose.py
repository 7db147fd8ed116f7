"""Small pieces of English that messages share."""

import difflib
import math
from collections.abc import Iterable


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(words: Iterable[str], last: str = "and") -> str:
    *rest, final = words
    return f"{', '.join(rest)} {last} {final}" if rest else final


def near(word: str, known: Iterable[str]) -> str:
    """A sentence to append that suggests the closest known word, or nothing."""
    close = difflib.get_close_matches(word[:300], list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def percent(bar: float) -> str:
    """Write a share that a person set, such as a bar, with all its digits."""
    return f"{bar * 100:.10g}%"


def beside(share: float, bar: float) -> str:
    """Write a share with enough digits to show which side of the bar it is on."""
    places = next((n for n in range(1, 8) if (round(share, n + 2) - bar) * (share - bar) > 0), 1)
    return f"{share:.{places}%}"


def odds(share: float) -> str:
    """Write the share of some simulated runs, which are too few to promise anything."""
    return "over 95%" if share > 0.95 else "under 5%" if share < 0.05 else f"{share:.0%}"


def span(lower: float, upper: float) -> str:
    """Write a range of shares, rounded outward so that it never seems to clear a bar that it misses."""
    return f"{math.floor(round(lower * 1000, 6)) / 10:.1f}% to {math.ceil(round(upper * 1000, 6)) / 10:.1f}%"


def shorten(text: str, width: int = 80) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def words(code: str) -> str:
    """Spell a code such as `awaiting_confirmation` as words."""
    return str(code).replace("_", " ")
