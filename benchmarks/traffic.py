"""Made-up cells and 1 KB calls for the speed benchmarks."""

import random
from collections.abc import Sequence
from itertools import count
from typing import Any

from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.status import status_of
from certification.review import answers, queue
from certification.rules.truth import Answer
from core.accounts.roles import EVERYONE
from core.accounts.users import add_user
from core.models import User
from grants.contracts import apply
from grants.issuing import confirm
from judges.calls.ingest import ingest
from judges.cells import find_cell
from judges.contracts.schema import Contract

_numbers, _rng = count(), random.Random(1)
_TEXT = " ".join(_rng.choice(["refund", "order", "policy", "days", "the", "your", "within"]) for _ in range(20_000))


def person() -> User:
    return User.objects.filter(name="bench").first() or add_user(name="bench", roles=EVERYONE, actor="benchmark")


def contract(surfaces: Sequence[str], judge: str = "j", rubric: str = "r") -> dict[str, Any]:
    dimension = {"name": "ok", "question": "Is it right?", "scale": {"type": "boolean", "passing": True}}
    cell = {"judge": judge, "rubric": rubric, "facet": "f", "reflection": {"requested": True}}
    scope = {"sees": ["input", "output", "grounding"], "grounding": "the policy"}
    return {
        "judges": [{"name": judge, "model": "m", "prompt": "Check it."}],
        "rubrics": [{"name": rubric, "facets": [{"name": "f", "dimensions": [dimension]}]}],
        "surfaces": [{"name": surface} for surface in surfaces],
        "cells": [cell | {"surface": surface, "scope": scope} for surface in surfaces],
    }


def add_cells(surfaces: Sequence[str]) -> list[str]:
    apply(Contract.model_validate(contract(surfaces)), actor="benchmark")
    return [f"j/r/f/{surface}" for surface in surfaces]


def call(cell: str) -> dict[str, Any]:
    """About 1 KB as JSON. Three in ten are bad, and the judge knows it."""
    number, at = next(_numbers), _rng.randrange(100_000)
    bad = number % 10 < 3
    return {
        "id": f"call-{number}",
        "cell": cell,
        "model": "m",
        "mode": "live",
        "input": f"{number} {_TEXT[at : at + 150]}",
        "output": f"{'bad' if bad else 'good'} {_TEXT[at + 150 : at + 550]}",
        "grounding": _TEXT[at + 550 : at + 750],
        "scores": {"ok": not bad},
        "critique": _TEXT[at + 750 : at + 850],
    }


def store(calls: Sequence[dict[str, Any]]) -> None:
    """Refusing calls is quick, and must not pass for storing them."""
    if len((batch := ingest(calls)).new) != len(calls):
        raise RuntimeError(batch.receipt())


def report(cell: str, calls: int) -> None:
    for start in range(0, calls, 1000):
        store([call(cell) for _ in range(min(1000, calls - start))])


def report_long(cell: str, calls: int, *, characters: int) -> None:
    """Report responses of about this length, with a quote from each."""
    padding, at_once = (_TEXT * (1 + characters // len(_TEXT)))[:characters], min(1000, 20_000_000 // characters)
    for start in range(0, calls, at_once):
        made = (call(cell) for _ in range(min(at_once, calls - start)))
        store([one | {"output": f"{one['output']} {padding}", "quotes": [one["output"][-60:]]} for one in made])


def approve(name: str) -> None:
    answer_soak(find_cell(name), approver=person(), approved=True, note="Simulated.")


def review_one(name: str) -> bool:
    if lease := queue.next_item(person(), find_cell(name)):
        answers.answer(
            lease.id, person(), {"ok": Answer.FAIL if lease.response.parts["output"].startswith("bad") else Answer.PASS}
        )
    return lease is not None


def certify(name: str) -> None:
    report(name, 500)
    approve_and_sign(name)


def approve_and_sign(name: str) -> None:
    approve(name)
    while review_one(name):
        pass
    cell = find_cell(name)
    confirm(cell, approver=person(), approved=True, evidence_digest=status_of(cell).evidence_digest, note="Simulated.")
