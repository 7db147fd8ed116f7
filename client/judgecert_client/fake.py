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
from judgecert_client.steering import PRECEDENCE, VETOES

URL = "http://judgecert.invalid"
TIME_LIMIT = 30.0  # So that a busy test machine is not taken for an outage.


class FakeServer:
    """Grants the cells it is given, unless `granted` is false. Set `down` to act out an outage."""

    def __init__(self, *cells: Cell, granted: bool = True) -> None:
        self.calls: list[Call] = []
        self.down = False
        self._cells = {cell.name: cell for cell in cells}
        self._status = dict.fromkeys(self._cells, "active" if granted else "none")
        self._grant_ids = dict.fromkeys(self._cells, 1)
        self._first_drafts: dict[str, str | None] = {}  # By call id. None where the chain is broken.

    def client(self) -> Client:
        return Client(URL, "fake", time_limit=TIME_LIMIT, transport=httpx.MockTransport(self.handle))

    def async_client(self) -> AsyncClient:
        return AsyncClient(URL, "fake", time_limit=TIME_LIMIT, transport=httpx.MockTransport(self.handle))

    def revoke(self, cell: Cell) -> None:
        self._status[cell.name] = "revoked"

    def grant(self, cell: Cell) -> None:
        """Issue a new grant, as a signature would."""
        self._status[cell.name] = "active"
        self._grant_ids[cell.name] += 1

    def handle(self, request: httpx.Request) -> httpx.Response:
        if self.down:
            raise httpx.ConnectError("The fake server is down.")
        match request.url.path.split("/")[3:]:
            case ["calls"]:
                return httpx.Response(200, json=self._receive(json.loads(request.content)["calls"]))
            case ["reflections"] if (call := json.loads(request.content))["cell"] in self._cells:
                return httpx.Response(200, json=self._decide([call])["decisions"][0])
            case ["reflections", "draft"]:
                return httpx.Response(200, json=self._decide(json.loads(request.content)["calls"]))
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
        grant_id = self._grant_ids[cell.name] if reason == "granted" else None
        granted = {"granted": reason == "granted", "status": status, "reason": reason, "grant_id": grant_id}
        return granted | {"max_retries": cell.max_retries}

    def _retries_left(self, call: Call, cap: int) -> int:
        """All the retries that descend from one first draft share its cap."""
        if not call.get("retry_of"):
            return cap
        if (first := self._first_drafts[call["id"]]) is None:
            return 0
        live = (one for one in self.calls if one.get("retry_of") and one["mode"] == "live")
        family = {
            (one["id"], one["cell"], repr(one.get("output"))) for one in live if self._first_drafts[one["id"]] == first
        }
        texts = Counter[str]()
        for name in self._cells:  # A text that two cells judged is one draft.
            texts |= Counter(text for _, judged_in, text in family if judged_in == name)
        return max(0, cap - min(texts.total(), len({id for id, _, _ in family})))

    def _decide(self, reported: list[Call]) -> dict[str, Any]:
        rejected = self._receive(reported)["rejected"]
        calls = [(self._cells[call["cell"]], call) for call in reported if call["cell"] in self._cells]
        caps = [cell.max_retries for cell, call in calls if not self._why_ungranted(cell, call)]
        left = self._retries_left(reported[0], min(caps)) if caps else 0
        own = [self._why_ungranted(cell, call) or _reason_under_a_grant(cell, call, left) for cell, call in calls]
        reason = "refused" if rejected else min(own, key=(*VETOES, "flagged", *PRECEDENCE).index)
        if reason == "flagged" and any(self._may_lack_data(cell, call) for cell, call in calls):
            reason = "honest_absence"
        decisions = [
            self._decision(cell, call, reason if its_own == "flagged" else its_own, left)
            for (cell, call), its_own in zip(calls, own, strict=True)
        ]
        return _action(reason) | {"decisions": decisions, "rejected": rejected}

    def _decision(self, cell: Cell, call: Call, reason: str, left: int) -> dict[str, Any]:
        granted = not self._why_ungranted(cell, call)
        return _action(reason) | {
            "cell": cell.name,
            "flagged": cell.flagged(_scores(call)),
            "critique": call["critique"] if reason == "flagged" else None,
            "retries_left": left if granted else 0,
            "grant_id": self._grant_ids[cell.name] if granted else None,
        }

    def _why_ungranted(self, cell: Cell, call: Call) -> str | None:
        identity = (cell.model, hashlib.sha256(cell.prompt.encode()).hexdigest())
        if (call["model"], call["prompt_sha256"]) != identity or not _runs(cell, call):
            return "identity_mismatch"
        if call["mode"] != "live":
            return "not_live"
        return None if self._status[cell.name] == "active" else "not_granted"

    def _may_lack_data(self, cell: Cell, call: Call) -> bool:
        scores = {} if self._why_ungranted(cell, call) else _scores(call)
        return bool(call.get("absence")) and _needs_data(cell, cell.flagged(scores) + cell.unscored(scores))


def _reason_under_a_grant(cell: Cell, call: Call, left: int) -> str:
    if not (flagged := cell.flagged(_scores(call))):
        return "passed"
    if _needs_data(cell, flagged) and call.get("absence") is not False:
        return "honest_absence" if call.get("absence") else "absence_unstated"
    if not call.get("critique", "").strip():
        return "no_critique"
    return "flagged" if left else "retries_exhausted"


def _action(reason: str) -> dict[str, Any]:
    return {"action": "retry" if reason == "flagged" else "deliver", "reason": reason}


def _scores(call: Call) -> Mapping[str, Any]:
    return {} if call.get("error") else call["scores"]


def _needs_data(cell: Cell, names: tuple[str, ...]) -> bool:
    return any(one.requires_confirmation for one in cell.dimensions if one.name in names)


def _runs(cell: Cell, claim: Mapping[str, Any]) -> bool:
    return claim.get("fingerprint") == cell.fingerprint and claim.get("order_digest") in (None, cell.order_digest)
