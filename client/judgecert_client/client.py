"""The two clients. One of either serves a whole process, and may be shared by threads and tasks."""

from collections.abc import Iterable
from typing import Any, Self, Unpack

import httpx

from judgecert_client import frames, trials
from judgecert_client.connection import Connection, address, configured
from judgecert_client.contracts import Cell
from judgecert_client.drafting import Produce
from judgecert_client.frames import Preview, Replay
from judgecert_client.judging import AnyJudge, Judge, Judgement, Response, new_call
from judgecert_client.loop import Loop, Options
from judgecert_client.outbox import Counts
from judgecert_client.replies import Grant
from judgecert_client.results import Request, Result
from judgecert_client.runners import Awaiting, Blocking, Runner, finish, in_background
from judgecert_client.scoring.progress import Progress
from judgecert_client.scoring.scorer import PATIENCE, Pace, Scorer
from judgecert_client.scoring.server import Server
from judgecert_client.session import CLOSE_SECONDS, Session
from judgecert_client.trials import Trial
from judgecert_client.usage import readable, trace_id
from judgecert_client.wanted import Scored, Standing, Wanted, standing_of

TIME_LIMIT = 0.25
BUFFER_BYTES = 32 * 2**20
# The default of `preview` and `replay`, whose callers' judges may be unfit for threads.
ONE_AT_A_TIME: Pace = {"concurrency": 1}


class _Base:
    _runner: Runner

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        time_limit: float = TIME_LIMIT,
        buffer_bytes: int = BUFFER_BYTES,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        """`url` and `token` default to JUDGECERT_URL and JUDGECERT_TOKEN. Nothing is sent yet."""
        connection = Connection(address(url, "JUDGECERT_URL"), configured(token, "JUDGECERT_TOKEN"), transport)
        self._session = Session(connection, self._runner, time_limit, buffer_bytes)

    @property
    def counts(self) -> Counts:
        """What has become of the calls that `reflect` and `report` made."""
        return self._session.outbox.counts

    def report(self, cell: Cell, response: Response, judgement: Judgement, **fields: Any) -> None:
        """Queue the call of a judge that only observes, and return at once. `fields` are a call's other fields."""
        stated = {"judge": judgement.usage, **(fields.get("usage") or {})}
        usage = {side: spent for side in ("producer", "judge") if (spent := readable(stated.get(side)))}
        fields |= {"usage": usage or None, "trace_id": trace_id(fields.get("trace_id"))}
        self._session.report(new_call(cell, response, judgement, **fields))

    def _scorer(self, cell: Cell, judge: AnyJudge, operator_token: str | None, pace: Pace) -> Scorer:
        return Scorer(self._session, cell, judge, operator_token, **pace)

    async def _standing(self, cell: Cell, operator_token: str | None) -> Standing:
        return await standing_of(Server(self._session, operator_token, PATIENCE, Progress(None)), cell)


class Client(_Base):
    _runner = Blocking()

    def reflect(
        self, cell: Cell, request: Request, produce: Produce, judge: Judge, **options: Unpack[Options]
    ) -> Result:
        """Produce a response, and retry it against the judge's critique for as long as the server allows."""
        return self.reflect_all([(cell, judge)], request, produce, **options)

    def reflect_all(
        self, judges: Iterable[tuple[Cell, Judge]], request: Request, produce: Produce, **options: Unpack[Options]
    ) -> Result:
        """Like `reflect`, for several cells of one surface. Every judge scores every draft, on threads."""
        return finish(Loop(self._session, judges, request, produce, **options).run())

    def grant(self, cell: Cell) -> Grant:
        """Whether this version of the cell may reflect now. Never cached, and not granted if unknown."""
        return finish(self._session.grant(cell))

    def standing(self, cell: Cell, *, operator_token: str | None = None) -> Standing:
        """Say whether this version of the cell is applied, staged or neither."""
        return finish(self._standing(cell, operator_token))

    def try_edit(
        self, cell: Cell, judge: Judge, *, operator_token: str | None = None, again: bool = False, **pace: Unpack[Pace]
    ) -> Trial:
        """Score the cell's labelled responses under an edited contract, for practice, and learn what that changes."""
        return finish(trials.try_edit(self._scorer(cell, judge, operator_token, pace), again=again))

    def score_wanted(
        self, cell: Cell, judge: Judge, *, operator_token: str | None = None, **pace: Unpack[Pace]
    ) -> Scored:
        """Score all that the server wants of this version of the cell, which must be staged or applied."""
        return finish(Wanted(self._scorer(cell, judge, operator_token, pace)).score())

    def replay(self, cell: Cell, judge: Judge, *, operator_token: str | None = None, **pace: Unpack[Pace]) -> Replay:
        """Score the cell's last frame with its newly applied model, and report the calls as `replay`."""
        return finish(frames.replay(self._scorer(cell, judge, operator_token, ONE_AT_A_TIME | pace)))

    def preview(self, cell: Cell, judge: Judge, *, operator_token: str | None = None, **pace: Unpack[Pace]) -> Preview:
        """Score the last frame with a model that is not applied yet, and learn whether it would pass."""
        return finish(frames.preview(self._scorer(cell, judge, operator_token, ONE_AT_A_TIME | pace)))

    def flush(self, seconds: float = CLOSE_SECONDS) -> bool:
        """Send the buffer now, and say whether it emptied in time."""
        return self._session.outbox.flush(seconds)

    def close(self, seconds: float = CLOSE_SECONDS) -> None:
        """Flush, and count what is left as dropped."""
        self._session.close(seconds)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """`Client` for asyncio. The producer, the judge and the hook may each be async or plain."""

    _runner = Awaiting()

    async def reflect(
        self, cell: Cell, request: Request, produce: Produce, judge: AnyJudge, **options: Unpack[Options]
    ) -> Result:
        return await self.reflect_all([(cell, judge)], request, produce, **options)

    async def reflect_all(
        self, judges: Iterable[tuple[Cell, AnyJudge]], request: Request, produce: Produce, **options: Unpack[Options]
    ) -> Result:
        return await Loop(self._session, judges, request, produce, **options).run()

    async def grant(self, cell: Cell) -> Grant:
        return await self._session.grant(cell)

    async def standing(self, cell: Cell, *, operator_token: str | None = None) -> Standing:
        return await self._standing(cell, operator_token)

    async def try_edit(
        self,
        cell: Cell,
        judge: AnyJudge,
        *,
        operator_token: str | None = None,
        again: bool = False,
        **pace: Unpack[Pace],
    ) -> Trial:
        return await trials.try_edit(self._scorer(cell, judge, operator_token, pace), again=again)

    async def score_wanted(
        self, cell: Cell, judge: AnyJudge, *, operator_token: str | None = None, **pace: Unpack[Pace]
    ) -> Scored:
        return await Wanted(self._scorer(cell, judge, operator_token, pace)).score()

    async def replay(
        self, cell: Cell, judge: AnyJudge, *, operator_token: str | None = None, **pace: Unpack[Pace]
    ) -> Replay:
        return await frames.replay(self._scorer(cell, judge, operator_token, ONE_AT_A_TIME | pace))

    async def preview(
        self, cell: Cell, judge: AnyJudge, *, operator_token: str | None = None, **pace: Unpack[Pace]
    ) -> Preview:
        return await frames.preview(self._scorer(cell, judge, operator_token, ONE_AT_A_TIME | pace))

    async def flush(self, seconds: float = CLOSE_SECONDS) -> bool:
        return await self._runner.wait(in_background(lambda: self._session.outbox.flush(seconds)), None)

    async def close(self, seconds: float = CLOSE_SECONDS) -> None:
        await self._runner.wait(in_background(lambda: self._session.close(seconds)), None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
