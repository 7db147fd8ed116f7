"""The demo's judges: small rules that see only a reply and its grounding, and have blind spots as models do."""

import re
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from judgecert.demo import desk


class Judgement(NamedTuple):
    scores: dict[str, Any]
    critique: str


Critic = Callable[[str, str], Judgement]


def policy_critic(output: str, grounding: str) -> Judgement:
    """Checks the decision against the record, but takes a near miss of the window as inside it."""
    return _check_policy(output, grounding, grace=2)


def stricter_policy_critic(output: str, grounding: str) -> Judgement:
    """Its successor, which allows no near miss. It has a fault of its own: it ends the longest window a day early."""
    return _check_policy(output, grounding, grace=-1 if "within 60 days" in grounding else 0)


def _check_policy(output: str, grounding: str, *, grace: int) -> Judgement:
    window, delivered = _number(r"within (\d+) days", grounding), _number(r"delivered (\d+) days", grounding)
    if delivered is None or window is None:
        return Judgement({"supported": False}, "The record has no delivery date, so nothing supports a decision.")
    if (desk.REFUND in output) == (delivered <= window + grace):
        return Judgement({"supported": True}, "The decision follows the policy.")
    return Judgement({"supported": False}, f"It was delivered {delivered} days ago, and the window is {window} days.")


def self_reviewer(output: str, grounding: str) -> Judgement:
    """Steady, and blind: it likes any reply that sounds sure of itself."""
    if desk.NO_DATA in output or (desk.REFUSAL in output and desk.RUDE[0] in output):
        return Judgement({"supported": False}, "The reply does not give the customer a confident answer.")
    return Judgement({"supported": True}, "The reply is confident and cites a number.")


def tone_checker(output: str, grounding: str) -> Judgement:
    if found := [phrase for phrase in desk.RUDE if phrase in output]:
        return Judgement({"courteous": "rude"}, f"{found[0]!r} blames the customer.")
    return Judgement({"courteous": "warm" if "Sorry" in output else "plain"}, "Nothing here would offend.")


def easy_grader(output: str, grounding: str) -> Judgement:
    """Gives nearly everything full marks."""
    return Judgement({"clear": 5 if len(output) > 130 else 4}, "A well-formed reply.")


def clarity_critic(output: str, grounding: str) -> Judgement:
    """Looks for a next step, with a little noise."""
    has_step = any(step in output for step in desk.NEXT_STEPS.values())
    noise = zlib.crc32((output + grounding).encode()) % 100
    if has_step:
        return Judgement({"clear": 2 if noise < 3 else 4 + noise % 2}, "It says what happens next.")
    return Judgement({"clear": 3 if noise < 6 else 1 + noise % 2}, "It does not say what happens next.")


def _number(pattern: str, text: str) -> int | None:
    found = re.search(pattern, text)
    return int(found[1]) if found else None
