"""Handing lessons to the producer, and learning from how the job went. A fault here costs lessons, never a response."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial

from judgecert_client.contracts import Cell
from judgecert_client.lessons import slips
from judgecert_client.lessons.fading import DROP_BELOW, FIRST_CONFIDENCE, Experience, Slip, after_job, most_useful_first
from judgecert_client.lessons.stores import LessonStore, MemoryStore
from judgecert_client.results import Attempt, Request, Result
from judgecert_client.session import Session

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lessons:
    """A producer's memory. One serves a whole process.

    `wording` maps the names of checks and dimensions to their lessons, or is a function of a slip and the present
    request. It is given no critique and no earlier request, so one customer's words cannot reach another's prompt.
    """

    wording: Mapping[str, str] | Callable[[Slip, Request], str | None]
    store: LessonStore = field(default_factory=MemoryStore)
    _: KW_ONLY
    most: int = 3
    drop_below: float = DROP_BELOW

    def __post_init__(self) -> None:
        if not isinstance(self.wording, Mapping) and not callable(self.wording):
            raise TypeError("`wording` must map names to lessons, or be a function of a slip and a request.")
        if not callable(getattr(self.store, "load", None)):
            raise TypeError(f"{self.store!r} is not a store. For a file, give SQLiteStore(path).")
        if self.most < 1 or not 0 <= self.drop_below < FIRST_CONFIDENCE:
            raise ValueError(f"`most` must be 1 or more, and `drop_below` from 0 to under {FIRST_CONFIDENCE}.")

    def word(self, slip: Slip, request: Request) -> str | None:
        """Give the lesson's text for this request, or None if it does not apply."""
        try:
            text = self.wording.get(slip.name) if isinstance(self.wording, Mapping) else self.wording(slip, request)
            return (text or "").strip() or None
        except Exception:
            log.exception("The lesson on %r could not be worded, so it is left out.", slip.name)
            return None


class Teacher:
    """One request's use of the lessons."""

    def __init__(
        self, lessons: Lessons, session: Session, request: Request, cells: Sequence[Cell], checks: Collection[str]
    ) -> None:
        self.lessons, self.session, self.request, self.cells, self.checks = lessons, session, request, cells, checks
        self.scope = f"{cells[0].name.rpartition('/')[2]}/{request.producer or ''}"
        self.handed: dict[Slip, str] = {}
        self.ended: list[Slip] = []

    async def recall(self, *, judging: bool) -> None:
        """Choose the lessons. A request that no judge will see gets no judge's lessons, since nothing monitors it."""
        try:
            known = most_useful_first(await self.session.runner.call(self.lessons.store.load, self.scope))
        except Exception:
            log.exception("The lessons could not be loaded, so there are none.")
            return
        wanted = [lesson.slip for lesson in known]
        allowed = {*map(Slip, self.checks), *(await self._under_a_grant(wanted) if judging else ())}
        for slip in wanted:
            if len(self.handed) < self.lessons.most and slip in allowed and (text := self._word(slip)):
                self.handed[slip] = text

    def briefed(self, history: Sequence[Attempt]) -> Request:
        """Give the request with its lessons, less those whose grant has not held through the drafts so far."""
        lapsed = {
            slip
            for attempt in history
            for name, verdict in attempt.verdicts.items()
            for slip in self.handed
            if slip.cell == name and slip not in slips.slips_under(verdict)
        }
        texts = dict.fromkeys(text for slip, text in self.handed.items() if slip not in lapsed)
        return replace(self.request, lessons=tuple(texts))

    async def learn(self, result: Result) -> None:
        made, avoided = slips.made_and_avoided(result, self.checks)
        fixed = [slip for slip in slips.fixed(result) if self._word(slip)]
        job = Experience(applied=self.handed.keys(), made=made, avoided=avoided, fixed=fixed, ended=self.ended)
        change = partial(after_job, job=job, drop_below=self.lessons.drop_below)
        try:
            await self.session.runner.call(self.lessons.store.update, self.scope, change)
        except Exception:
            log.exception("The lessons could not be saved, so this job taught nothing.")

    async def _under_a_grant(self, known: Collection[Slip]) -> list[Slip]:
        """Ask which of the cells' slips are under a grant now, and note those whose grant is over.

        A grant that is suspended, unknown or for another version holds its lessons back, but may yet return.
        """
        cells = [cell for cell in self.cells if any(slip.cell == cell.name for slip in known)]
        grants, allowed = await self.session.runner.together([self.session.grant(cell) for cell in cells]), []
        for cell, grant in zip(cells, grants, strict=True):
            allowed += slips.slips_of(cell, grant.id)
            if grant.id is not None or grant.status in ("revoked", "none"):
                self.ended += [slip for slip in known if slip.cell == cell.name and slip not in allowed]
        return allowed

    def _word(self, slip: Slip) -> str | None:
        return self.lessons.word(slip, self.request)
