from typing import Any

from django.http import HttpRequest
from pydantic import Field

from core import limits
from core.accounts.roles import Role
from core.http.api import Route, operation
from core.validation import Strict
from judges.calls.ingest import ingest
from judges.calls.receipts import Receipt
from judges.calls.schema import ReportedCall


class AnyCalls(Strict):
    calls: list[Any]


class CallBatch(Strict):
    calls: list[ReportedCall] = Field(max_length=limits.BATCH_CALLS)


class Calls(Route):
    @operation(
        Role.PRODUCER,
        name="report_calls",
        body=AnyCalls,
        documented_body=CallBatch,
        reply=Receipt,
        checks_token_scope=True,
    )
    def post(self, request: HttpRequest, body: AnyCalls) -> Receipt:
        """Report calls. A bad one is refused by its index, and the others are kept."""
        return ingest(body.calls, self.token_scope, actor=self.user.name).receipt()
