"""A server in memory, for users' tests. The real clients talk to it, so the real loop is what runs."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

import httpx

from judgecert_client.client import AsyncClient, Client
from judgecert_client.contracts import Cell
from judgecert_client.judging import Call

URL = "http://judgecert.invalid"
TIME_LIMIT = 30.0  # So that a busy test machine is not taken for an outage.


class FakeServer:
    """Grants the cells it is given, unless `granted` is false. Set `down` to act out an outage."""

    def __init__(self, *cells: Cell, granted: bool = True) -> None:
        self.calls: list[Call] = []
        self.down = False
        self._cells = {cell.name: cell for cell in cells}
        self._status = dict.fromkeys(self._cells, "active" if granted else "none")
        self._first_drafts: dict[str, str | None] = {}  # By call id. None where the chain is broken.

    def client(self) -> Client:
        return Client(URL, "fake", time_limit=TIME_LIMIT, transport=httpx.MockTransport(self.handle))

    def async_client(self) -> AsyncClient:
        return AsyncClient(URL, "fake", time_limit=TIME_LIMIT, transport=httpx.MockTransport(self.handle))

    def revoke(self, cell: Cell) -> None:
        self._status[cell.name] = "revoked"

    def handle(self, request: httpx.Request) -> httpx.Response:
        if self.down:
            raise httpx.ConnectError("The fake server is down.")
        match request.url.path.split("/")[3:]:
            case ["calls"]:
                return httpx.Response(200, json=self._receive(json.loads(request.content)["calls"]))
            case ["reflections"] if (call := json.loads(request.content))["cell"] in self._cells:
                self._receive([call])
                return httpx.Response(200, json=self._decide(self._cells[call["cell"]], call))
            case ["cells", *parts, "grant"] if cell := self._cells.get("/".join(parts)):
                return httpx.Response(200, json=self._grant(cell, request.url.params))
        return httpx.Response(404, json={"code": "not_found", "detail": "The fake has no such cell or route."})

    def _receive(self, calls: list[Call]) -> dict[str, Any]:
        known = [call for call in calls if call["cell"] in self._cells]
        for call in known:
            self.calls.append(call)
            earlier = call.get("retry_of")
            self._first_drafts[call["id"]] = self._first_drafts.get(earlier) if earlier else call["id"]
        rejected = [
            {"detail": f"There is no cell {call['cell']}."} for call in calls if call["cell"] not in self._cells
        ]
        return {"accepted": len(known), "duplicates": 0, "rejected": rejected}

    def _grant(self, cell: Cell, running: Mapping[str, str]) -> dict[str, Any]:
        status = self._status[cell.name]
        reason = {"active": "granted", "none": "not_granted"}.get(status, status)
        reason = reason if _runs(cell, running) else "identity_mismatch"
        return {"granted": reason == "granted", "status": status, "reason": reason, "max_retries": cell.max_retries}

    def _retries_left(self, cell: Cell, call: Call) -> int:
        """All the retries that descend from one first draft share its cap."""
        if not call.get("retry_of"):
            return cell.max_retries
        if (first := self._first_drafts[call["id"]]) is None:
            return 0
        live = (one for one in self.calls if one.get("retry_of") and one["mode"] == "live")
        family = {
            (one["id"], one["cell"], repr(one.get("output"))) for one in live if self._first_drafts[one["id"]] == first
        }
        texts = Counter[str]()
        for name in self._cells:  # A text that two cells judged is one draft.
            texts |= Counter(text for _, judged_in, text in family if judged_in == name)
        return cell.max_retries - min(texts.total(), len({id for id, _, _ in family}))

    def _decide(self, cell: Cell, call: Call) -> dict[str, Any]:
        flagged = cell.flagged({} if call.get("error") else call["scores"])
        left = self._retries_left(cell, call)
        identity = (cell.model, hashlib.sha256(cell.prompt.encode()).hexdigest())
        needs_data = any(one.requires_confirmation for one in cell.dimensions if one.name in flagged)
        if (call["model"], call["prompt_sha256"]) != identity or not _runs(cell, call):
            reason = "identity_mismatch"
        elif call["mode"] != "live":
            reason = "not_live"
        elif self._status[cell.name] != "active":
            reason = "not_granted"
        elif not flagged:
            reason = "passed"
        elif needs_data and call.get("absence") is not False:
            reason = "honest_absence" if call.get("absence") else "absence_unstated"
        elif not call.get("critique", "").strip():
            reason = "no_critique"
        elif left <= 0:
            reason = "retries_exhausted"
        else:
            retry = {"action": "retry", "reason": "flagged", "critique": call["critique"], "retries_left": left}
            return retry | {"flagged": flagged}
        return {"action": "deliver", "reason": reason, "flagged": flagged}


def _runs(cell: Cell, claim: Mapping[str, Any]) -> bool:
    return claim.get("fingerprint") == cell.fingerprint and claim.get("order_digest") in (None, cell.order_digest)
