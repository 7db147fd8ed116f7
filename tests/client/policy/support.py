import random

from judgecert_client import JudgingPolicy
from judgecert_client.policy.runs import Run
from judgecert_client.policy.scorecard import Signal


class Lots(random.Random):
    """Gives its lots in turn, for ever."""

    def __init__(self, *lots):
        self.lots, self.drawn = lots, 0

    def random(self):
        self.drawn += 1
        return self.lots[(self.drawn - 1) % len(self.lots)]


def skipping_the_confident(*lots):
    """Skips a draft whose confidence is 0.8 or more. A lot under 0.1 falls in the random share."""
    confidence = Signal([0.8], {"lowest": 1.0, "from 0.8": -1.0})
    return JudgingPolicy(signals={"confidence": confidence}, skip_up_to=0, random_share=0.1, rng=Lots(*lots or [0.5]))


def run(number, *, bad, **signals):
    """The judge mends every bad draft, with one retry."""
    calls = 1 + bad
    outcome = {"valid_unjudged": not bad, "valid": True, "marked": False, "judge_calls": calls, "cost": calls / 100}
    return Run(signals=signals, group=str(number), **outcome)
