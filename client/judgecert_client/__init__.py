"""The producer's side of judgecert: a retry loop that reflects only while the server allows it."""

from judgecert_client.client import AsyncClient, Client
from judgecert_client.connection import ServerError
from judgecert_client.contracts import Cell, ContractError, Dimension, load_cell, load_cells
from judgecert_client.fake import FakeServer
from judgecert_client.frames import Preview, Replay
from judgecert_client.grounded import AsyncGroundedJudge, GroundedJudge
from judgecert_client.judging import Judgement, Response, Ungrounded, Usage
from judgecert_client.lessons.fading import Lesson, Slip
from judgecert_client.lessons.sqlite import SQLiteStore
from judgecert_client.lessons.stores import LessonStore, MemoryStore
from judgecert_client.lessons.teaching import Lessons
from judgecert_client.outbox import Counts
from judgecert_client.policy.choosing import JudgingPolicy
from judgecert_client.policy.runs import PolicyError, RunLog
from judgecert_client.replies import Grant
from judgecert_client.results import Attempt, Draft, Feedback, Request, Result, Verdict
from judgecert_client.scoring.faults import Outage
from judgecert_client.trials import Trial
from judgecert_client.wanted import Scored, Standing

__all__ = [
    "AsyncClient",
    "AsyncGroundedJudge",
    "Attempt",
    "Cell",
    "Client",
    "ContractError",
    "Counts",
    "Dimension",
    "Draft",
    "FakeServer",
    "Feedback",
    "Grant",
    "GroundedJudge",
    "Judgement",
    "JudgingPolicy",
    "Lesson",
    "LessonStore",
    "Lessons",
    "MemoryStore",
    "Outage",
    "PolicyError",
    "Preview",
    "Replay",
    "Request",
    "Response",
    "Result",
    "RunLog",
    "SQLiteStore",
    "Scored",
    "ServerError",
    "Slip",
    "Standing",
    "Trial",
    "Ungrounded",
    "Usage",
    "Verdict",
    "load_cell",
    "load_cells",
]
