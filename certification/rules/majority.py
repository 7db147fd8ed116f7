"""Settling several raters' labels on one question by majority."""

from collections import Counter
from collections.abc import Collection, Hashable

from certification.rules.truth import Answer

FEWEST_RATERS = 3


def majority(votes: Collection[tuple[Hashable, Answer]]) -> Answer | None:
    """Give the answer of more than half of three or more raters. None leaves any disagreement to an approver.

    A claim of invention is never outvoted, and a rater who gave two answers has voted for neither.
    """
    answers = Counter(rater for rater, _ in set(votes))
    if len(answers) < FEWEST_RATERS or any(answer == Answer.INVENTED for _, answer in votes):
        return None
    ballots = Counter(answer for rater, answer in set(votes) if answers[rater] == 1)
    return next((answer for answer in (Answer.PASS, Answer.FAIL) if 2 * ballots[answer] > len(answers)), None)
