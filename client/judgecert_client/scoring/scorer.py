"""One judge and one cell, set up for a long run: what it is asked, and what its answer counts as."""

from functools import partial
from typing import Any, TypedDict

from judgecert_client.contracts import Cell, ContractError
from judgecert_client.grounded import AsyncGroundedJudge, Grounded, GroundedJudge
from judgecert_client.judging import AnyJudge, Judgement, Response, Ungrounded, run_judge
from judgecert_client.scoring.faults import Kind, NoAnswer, diagnose
from judgecert_client.scoring.journal import Journal
from judgecert_client.scoring.progress import Progress
from judgecert_client.scoring.server import Server
from judgecert_client.session import Session

CONCURRENCY, PATIENCE = 8, 120.0


class Pace(TypedDict, total=False):
    concurrency: int
    patience: float  # How many seconds to wait out a judge or a server that keeps failing.
    progress: bool | None


class Scorer:
    def __init__(
        self,
        session: Session,
        cell: Cell,
        judge: AnyJudge,
        operator_token: str | None,
        *,
        concurrency: int = CONCURRENCY,
        patience: float = PATIENCE,
        progress: bool | None = None,
    ) -> None:
        if concurrency < 1 or not patience >= 0:
            raise ValueError("The concurrency must be at least 1, and the patience at least 0.")
        self.runner, self.cell = session.runner, cell
        self.judge: AnyJudge = judge.without_retries() if isinstance(judge, Grounded) else judge  # A run slows as one.
        self.concurrency, self.patience, self.progress = concurrency, patience, Progress(progress)
        self.server = Server(session, operator_token, patience, self.progress)

    @property
    def judge_name(self) -> str:
        if type(self.judge) in (GroundedJudge, AsyncGroundedJudge):
            return "GroundedJudge"
        judge = self.judge.func if isinstance(self.judge, partial) else self.judge
        named: Any = judge if hasattr(judge, "__qualname__") else type(judge)
        return f"{named.__module__}:{named.__qualname__}"[:200]

    def journal(self, *purpose: object) -> Journal:
        return Journal(self.server.connection.url, self.cell.name, self.cell.version, self.judge_name, *purpose)

    async def judgement_of(self, response: Response) -> Judgement:
        """Ask the judge once. An answer that cannot be read comes back as an unscored verdict; an outage is raised."""
        try:
            judgement = await run_judge(self.runner, self.judge, self.cell, response)
        except ContractError:
            raise
        except Ungrounded as error:  # It would be unscored in live traffic too, however often it was asked.
            return Judgement({}, self.cell.model, critique=str(error))
        except Exception as error:
            if (fault := diagnose(error)).kind is Kind.ITS_OWN:
                return Judgement({}, self.cell.model, error=fault.text)
            raise
        if judgement.error and judgement.answered is False:
            raise NoAnswer(judgement.error)
        if judgement.error and judgement.answered:
            return Judgement({}, judgement.model, critique=judgement.error, prompt=judgement.prompt)
        return judgement

    def require_the_contracts(self, verdict: Judgement) -> None:
        """Refuse a verdict that says that it came from another judge than the contract's."""
        if verdict.model != self.cell.model:
            raise ContractError(
                f"The model {verdict.model!r} answered, and the contract names {self.cell.model!r}. "
                "Name the model that really serves, and not an alias of it."
            )
        if verdict.prompt not in (None, self.cell.prompt):
            raise ContractError("The judge ran a prompt of its own, and not the contract's. Have it run `cell.prompt`.")
