"""Simulated judges, whose skill follows from their prompt and model. Every other response that they score is bad."""

import random
from dataclasses import dataclass, field

from tests.support.contracts import CELL, call, contract

GOOD_CATCH, FALSE_REJECTION = 0.94, 0.04
BLIND_CATCH = 0.2  # The weakest terms ask for 0.5. Much less, and it would be stopped as saturated.


def truthful(response):
    return {"good": "pass", "bad": "fail", "invented": "invented"}[response["output"].split()[0]]


@dataclass
class Judge:
    name: str
    seed: int
    prompt: str
    model: str = "model-1"
    terms: dict = field(default_factory=dict)
    fingerprint: str = ""
    memorised: frozenset = frozenset()  # Responses that its prompt was tuned to get right.
    drifted: set = field(default_factory=set)  # Responses that it passes, whatever they say.

    @property
    def is_blind(self):
        return self.prompt.startswith("Skim")

    @property
    def cell(self):
        return CELL.replace("critic", self.name)

    @property
    def contract(self):
        terms = self.terms | {"policy": {"max_labels": 200} | self.terms.get("policy", {})}  # A small budget is quick.
        return contract(judge=self.name, model=self.model, prompt=self.prompt, **terms)

    def flags(self, number):
        """Give the verdict. A new prompt or model makes up its own mind on one response in five."""
        bad = number % 2 == 1
        if number in self.memorised:
            return bad
        version = f"{self.prompt} {self.model}" if number % 5 == 0 else ""
        luck = random.Random(f"{self.seed} {self.name} {version} {number}").random()
        catch = BLIND_CATCH if self.is_blind else GOOD_CATCH
        return number not in self.drifted and luck < (catch if bad else FALSE_REJECTION)

    def call(self, number, **fields):
        ran = {"cell": self.cell, "model": self.model, "fingerprint": self.fingerprint}
        return call(number, **{"flagged": self.flags(number)} | ran | fields)
