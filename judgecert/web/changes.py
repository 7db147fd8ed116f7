"""What has happened between the drawing of a page and the sending of its form."""

from collections.abc import Iterable, Mapping

from django.db.models import Q

from core.canonical import compact
from core.models import LedgerEntry
from core.prose import count, shorten
from judgecert.audit.history import in_words

MOST_TOLD = 8
# These come in hundreds, or only repeat what the entry beside them says.
UNTOLD = ("label.given", "label.outvoted", "label.noted", "frame.drawn", "monitoring.drawn", "candidacy.opened")


def about_cells(names: Iterable[str]) -> Q:
    """Select the entries on these cells, and on the surfaces whose labels they share."""
    return Q(subject__in={subject for name in names for subject in (name, name.rpartition("/")[2])})


def about_user(name: str) -> Q:
    return Q(subject="", text__contains=f'"user":{compact(name)}')


def changes_since(entry: int, about: Q, *, then: Mapping[str, int | str], now: Mapping[str, int | str]) -> list[str]:
    """Say which figures have moved, and who has done what since the ledger ended at `entry`."""
    moved = [
        f"{name}: {_written(then[name])} then, {_written(value)} now."
        for name, value in now.items()
        if then.get(name, value) != value
    ]
    entries = LedgerEntry.objects.filter(about, seq__gt=entry).exclude(kind__in=UNTOLD)
    latest = [in_words(one) for one in entries.order_by("-seq")[:MOST_TOLD]]
    earlier = entries.count() - len(latest)
    acts = [f"{one['entry'].at:%H:%M} UTC, {one['actor']}: {shorten(one['sentence'], 300)}" for one in reversed(latest)]
    return [*moved, *[f"{count(earlier, 'earlier event')}, and then:"] * (earlier > 0), *acts]


def _written(value: int | str) -> str:
    return f"{value:,}" if isinstance(value, int) else value
