"""The judges on one surface, side by side on the labelled responses that all of them scored."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from certification.labels.index import Sheet
from certification.lifecycle.candidacies import current_candidacies
from certification.models import Label
from certification.rules.gate import State
from certification.rules.truth import DISPUTED, resolve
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
    runs = runs.select_related("identity", "cell").defer("verdict", "tally", "approved_tally", "report", "insights")
    labelled = set(Label.objects.filter(surface=surface).values_list("response_id", flat=True))
    calls = Call.objects.filter(one_of("response_id", labelled), use__in=[Use.EVIDENCE, Use.REPLAY]).order_by("-id")
    scores: dict[int | None, dict[int, Any]] = defaultdict(dict)
    for identity, response, given in calls.values_list("identity_id", "response_id", "scores"):
        scores[identity][response] = given

    asked: dict[str, Dimension] = {}
    fields: dict[str, list[tuple[Contender, Identity]]] = defaultdict(list)
    for run in runs:
        for dimension in run.identity.dimensions:
            asked[dimension.wording] = dimension
            fields[dimension.wording].append((Contender(run.cell.name, run.identity.model, run.state), run.identity))
    # Two rubrics may use one name for different questions, so the sheet knows each by its wording.
    sheet = Sheet(list(asked.values()), labelled, key=lambda dimension: dimension.wording)
    return [_contest(asked[wording], field, scores, sheet) for wording, field in fields.items()]


def _contest(
    dimension: Dimension,
    field: list[tuple[Contender, Identity]],
    scores: dict[int | None, dict[int, Any]],
    sheet: Sheet,
) -> Contest:
    labels = {response: resolve(sheet.on(response, dimension.wording)) for response in sheet.marks}
    failed = {response: label != "pass" for response, label in labels.items() if label not in (None, DISPUTED)}
    entered = [(contender, identity) for contender, identity in field if failed.keys() & scores[identity.pk].keys()]
    shared = set(failed).intersection(*(scores[identity.pk] for _, identity in entered)) if entered else set()
    bad = {response for response in shared if failed[response]}
    flagged = [{r for r in shared if dimension.name in one.flagged(scores[one.pk][r])} for _, one in entered]
    right = [(flags & bad) | (shared - flags - bad) for flags in flagged]
    for index, ((contender, _), flags) in enumerate(zip(entered, flagged, strict=True)):
        contender.catch = share(len(flags & bad), len(bad))
        contender.false_rejection = share(len(flags - bad), len(shared - bad))
        contender.alone_right = len(right[index].difference(*right[:index], *right[index + 1 :]))
    return Contest(dimension, len(shared), [contender for contender, _ in field])
