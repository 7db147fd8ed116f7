"""The judges on one surface, side by side on the labelled responses that all of them scored."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from certification.labels.index import LabelIndex
from certification.lifecycle.candidacies import current_candidacies
from certification.models import Label
from certification.rules.gate import State
from certification.rules.truth import failed_by_people, resolve
from certification.stats.agreement import Share, share
from core.sql import one_of
from judges.contracts.schema import Dimension
from judges.models import Call, Identity, Surface, Use


@dataclass
class Contender:
    cell: str
    model: str
    state: str
    catch: Share | None = None  # None if it has scored none of the labelled responses.
    false_rejection: Share | None = None
    alone_right: int = 0


@dataclass
class Contest:
    dimension: Dimension
    shared: int
    contenders: list[Contender]


def contests(surface: Surface) -> list[Contest]:
    """One for each question that the surface's judges are asked."""
    runs = current_candidacies().filter(cell__surface=surface).exclude(state=State.RETIRED).order_by("cell__name")
    runs = runs.select_related("identity", "cell").defer(
        "decided_prefix", "tally", "approved_tally", "report", "insights"
    )
    labelled = set(Label.objects.filter(surface=surface).values_list("response_id", flat=True))
    calls = Call.objects.filter(one_of("response_id", labelled), use__in=[Use.EVIDENCE, Use.REPLAY]).order_by("-id")
    scores: dict[int | None, dict[int, Any]] = defaultdict(dict)
    for identity, response, given in calls.values_list("identity_id", "response_id", "scores"):
        scores[identity][response] = given

    asked: dict[str, Dimension] = {}
    fields: dict[str, list[tuple[Contender, Identity]]] = defaultdict(list)
    for run in runs:
        for dimension in run.identity.dimensions:
            asked[dimension.question_digest] = dimension
            fields[dimension.question_digest].append(
                (Contender(run.cell.name, run.identity.model, run.state), run.identity)
            )
    # Two rubrics may use one name for different questions, so the index knows each by its digest.
    index = LabelIndex(list(asked.values()), labelled, key=lambda dimension: dimension.question_digest)
    return [_contest(asked[question_digest], field, scores, index) for question_digest, field in fields.items()]


def _contest(
    dimension: Dimension,
    field: list[tuple[Contender, Identity]],
    scores: dict[int | None, dict[int, Any]],
    index: LabelIndex,
) -> Contest:
    found = {r: failed_by_people(resolve(index.on(r, dimension.question_digest))) for r in index.by_response}
    failed = {response: fails for response, fails in found.items() if fails is not None}
    entered = [(contender, identity) for contender, identity in field if failed.keys() & scores[identity.pk].keys()]
    shared = set(failed).intersection(*(scores[identity.pk] for _, identity in entered)) if entered else set()
    bad = {response for response in shared if failed[response]}
    flagged = [{r for r in shared if dimension.name in one.flagged(scores[one.pk][r])} for _, one in entered]
    right = [(flags & bad) | (shared - flags - bad) for flags in flagged]
    for place, ((contender, _), flags) in enumerate(zip(entered, flagged, strict=True)):
        contender.catch = share(len(flags & bad), len(bad))
        contender.false_rejection = share(len(flags - bad), len(shared - bad))
        contender.alone_right = len(right[place].difference(*right[:place], *right[place + 1 :]))
    return Contest(dimension, len(shared), [contender for contender, _ in field])
