"""What reflection has bought a cell."""

from dataclasses import dataclass

from certification.labels.index import LabelIndex, labelled_responses
from certification.rules.truth import DISPUTED, Answer
from core.sql import one_of
from grants.models import DecisionCount
from judges.models import Call, Cell, Use


@dataclass
class Benefits:
    retries: int
    sent_back: int  # First drafts.
    fixed: float | None  # The share of them whose retry the judge passed.
    unresolved: float | None
    compared: int  # Retries that are labelled, as is the draft before them.
    spoiled: int  # Of those, the ones that people failed after passing the draft.


def benefits(cell: Cell) -> Benefits:
    rows = DecisionCount.objects.filter(cell=cell).values_list("on_retry", "reason", "times")
    times = {(on_retry, reason): n for on_retry, reason, n in rows}
    sent_back = times.get((False, "flagged"), 0)
    # A draft that another cell sent back is retried in this one too, so passes can outnumber our own.
    fixed = min(1.0, times.get((True, "passed"), 0) / sent_back) if sent_back else None
    pairs = _labelled_retries(cell) if sent_back else []
    return Benefits(
        retries=sent_back + times.get((True, "flagged"), 0),
        sent_back=sent_back,
        fixed=fixed,
        unresolved=None if fixed is None else 1 - fixed,
        compared=len(pairs),
        spoiled=pairs.count((True, False)),
    )


def _labelled_retries(cell: Cell) -> list[tuple[bool, bool]]:
    """Whether people passed the draft, and whether they passed its retry, where both are known."""
    dimensions = cell.identity.dimensions
    labelled = labelled_responses(cell.surface_id, dimensions)
    calls = Call.objects.filter(one_of("response_id", labelled)).values_list(
        "cell_id", "use", "given_id", "retry_of", "response_id"
    )
    own = [call[1:] for call in calls if call[0] == cell.pk]
    index, responses = LabelIndex(dimensions, labelled), {given_id: response for _, given_id, _, response in own}
    good = {
        response: set(labels) == {Answer.PASS}
        for response in responses.values()
        if not {None, DISPUTED} & set(labels := index.resolved(response).values())
    }
    return [
        (good[responses[retry_of]], good[response])
        for use, _, retry_of, response in own
        if use == Use.RETRY and response in good and responses.get(retry_of) in good
    ]
