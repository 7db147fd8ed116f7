"""Long work on a cell's evidence, done before the cell is locked."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TypeVar

from core.locks import locked_after
from core.models import LedgerEntry
from judges.calls.withdrawing import finish_withdrawals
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

    def on_whole_imports() -> T:
        finish_withdrawals(cell)
        return work(cells().get(pk=cell.pk))

    return locked_after(on_whole_imports, lock=lambda: lock_cell(cell.pk), mark=lambda: (history_of(cell), reads()))


def history_of(cell: Cell) -> list[int | None]:
    """Give the numbers of the cell's last ledger entry, and of the last erasure."""
    newest_first = LedgerEntry.objects.order_by("-seq").values_list("seq", flat=True)
    # A state follows from the rest, and is always found afresh under the lock.
    history = newest_first.filter(subject=cell.name).exclude(kind="state.changed")
    return [history.first(), newest_first.filter(kind="text.erased").first()]
