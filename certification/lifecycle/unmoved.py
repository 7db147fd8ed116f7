"""Long work on a cell's evidence, done before the cell is locked."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from core.locks import locked_after
from core.models import LedgerEntry
from judges.cells import cells, lock_cell
from judges.models import Cell

T = TypeVar("T")


def cell_locked_after(
    cell: Cell, work: Callable[[Cell], T], *, reads: Callable[[], object] = lambda: None
) -> AbstractContextManager[tuple[Cell, T]]:
    """Do `work` on the cell as it is now, and then lock it. Gives the locked cell and what `work` returned.

    The work is done again if the cell's history has grown meanwhile, as by a contract, a staging, a cut, an approval or
    a withdrawn import; if any text was erased; or if `reads`, which gives whatever else it rests on, has changed.
    New calls and labels count as having come just after it.
    """
    return locked_after(
        lambda: work(cells().get(pk=cell.pk)),
        lock=lambda: lock_cell(cell.pk),
        mark=lambda: (*_last_entries(cell), reads()),
    )


def _last_entries(cell: Cell) -> list[int | None]:
    newest_first = LedgerEntry.objects.order_by("-seq").values_list("seq", flat=True)
    # A state follows from the rest, and is always found afresh under the lock.
    history = newest_first.filter(subject=cell.name).exclude(kind="state.changed")
    return [history.first(), newest_first.filter(kind="text.erased").first()]
