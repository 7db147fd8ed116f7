"""The judges on one surface, ranked on the labelled responses that they all scored."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np

from certification.labels.index import LabelIndex, labelled_responses
from certification.lifecycle.candidacies import current_candidacies
from certification.models import Candidacy
from certification.rules.gate import State
from certification.rules.truth import failed_by_people, resolve
from certification.stats.agreement import Share, share
from certification.stats.bounds import RISK
from certification.stats.contrast import Split, chance_of_gap
from certification.stats.discrimination import Flags
from core.sql import one_of
from judges.contracts.schema import Dimension
from judges.models import Call, Surface, Use

KEPT = 0.5  # A judge is ranked only if that leaves this share of the responses that the best-covered one scored.

Scores = dict[int, dict[str, Any]]  # By response.


@dataclass
class Contender:
    cell: str
    model: str
    state: str
    verdicts: dict[int, bool] = field(repr=False)  # Whether it flagged each labelled response that it scored.
    # On the shared responses if it is among the contest's `ranked`, and otherwise on its own.
    catch: Share | None = None
    false_rejection: Share | None = None
    alone_right: int = 0
    rank: int | None = None  # None until there are both failures and passes to rank by.
    chance: float | None = None  # That its gap to the leader is luck, allowing for every pair of judges.

    @property
    def worse(self) -> bool:
        return self.chance is not None and self.chance < RISK

    def measure(self, flagged: Flags, failed: Flags) -> None:
        self.catch = share(int(flagged[failed].sum()), int(failed.sum()))
        self.false_rejection = share(int(flagged[~failed].sum()), int((~failed).sum()))


@dataclass
class Contest:
    dimension: Dimension
    shared: int
    ranked: list[Contender]
    apart: list[Contender]  # They scored too few of the shared responses.


Entry = tuple[Candidacy, Dimension]  # Each judge has its own scale for a question.


def entrants(surface: Surface) -> list[Candidacy]:
    runs = current_candidacies().filter(cell__surface=surface).exclude(state=State.RETIRED).order_by("cell__name")
    return list(
        runs.select_related("identity", "cell").only("state", "cell__name", "identity__model", "identity__facet")
    )


def questions(runs: Sequence[Candidacy]) -> list[list[Entry]]:
    """Gather the judges that are asked each question."""
    asked: dict[str, list[Entry]] = defaultdict(list)
    for run in runs:
        for dimension in run.identity.dimensions:
            asked[dimension.question_digest].append((run, dimension))
    return list(asked.values())


def contests(surface: Surface, asked: Sequence[list[Entry]], hidden: Collection[int]) -> list[Contest]:
    """Hold a contest on each question. The `hidden` responses are left out, so that no figure gives them away."""
    dimensions = [entries[0][1] for entries in asked]
    labelled = labelled_responses(surface.pk, dimensions).difference(hidden)
    # Two rubrics may use one name for different questions, so the index knows each by its digest.
    index = LabelIndex(dimensions, labelled, key=lambda dimension: dimension.question_digest)
    scores, found = _first_scores(labelled), []
    for dimension, entries in zip(dimensions, asked, strict=True):
        labels = {r: failed_by_people(resolve(index.on(r, dimension.question_digest))) for r in labelled}
        failed = {response: fails for response, fails in labels.items() if fails is not None}
        field = [_contender(run, its, scores[run.identity_id], failed) for run, its in entries]
        found.append(contest(dimension, field, failed))
    return found


def _first_scores(responses: Collection[int]) -> dict[int | None, Scores]:
    """Read each identity's scores on the responses: as evidence, or else in its first replay that gave any."""
    calls = Call.objects.filter(one_of("response_id", responses), use__in=[Use.EVIDENCE, Use.REPLAY]).order_by("id")
    found: dict[int | None, Scores] = defaultdict(dict)
    for identity, response, use, scores in calls.values_list("identity_id", "response_id", "use", "scores"):
        if use == Use.EVIDENCE or (scores and response not in found[identity]):
            found[identity][response] = scores
    return found


def _contender(run: Candidacy, dimension: Dimension, scores: Scores, failed: dict[int, bool]) -> Contender:
    """As at the gate, a response that it left unscored is passed."""
    name, fails = dimension.name, dimension.scale.fails
    verdicts = {r: name in given and fails(given[name]) for r, given in scores.items() if r in failed}
    return Contender(run.cell.name, run.identity.model, run.state, verdicts)


def contest(dimension: Dimension, contenders: Sequence[Contender], failed: dict[int, bool]) -> Contest:
    by_coverage = sorted(contenders, key=lambda one: -len(one.verdicts))
    shared = set(by_coverage[0].verdicts)
    enough, ranked, apart = max(1, KEPT * len(shared)), [], []
    for one in by_coverage:
        if len(both := shared.intersection(one.verdicts)) >= enough:
            shared = both
            ranked.append(one)
        else:
            one.measure(_among(one.verdicts, one.verdicts), _among(failed, one.verdicts))
            apart.append(one)
    return Contest(dimension, len(shared), _ranked(ranked, shared, failed) if ranked else [], apart)


def _among(flags: dict[int, bool], responses: Collection[int]) -> Flags:
    return np.array([flags[response] for response in responses], dtype=bool)


def _ranked(contenders: list[Contender], shared: set[int], failed: dict[int, bool]) -> list[Contender]:
    bad, flagged = _among(failed, shared), np.array([_among(one.verdicts, shared) for one in contenders])
    right = flagged == bad
    for one, its_flags, alone in zip(contenders, flagged, right & (right.sum(axis=0) == 1), strict=True):
        one.measure(its_flags, bad)
        one.alone_right = int(alone.sum())
    if bad.all() or not bad.any():
        return contenders
    merits = [sum(Fraction(int(its[among].sum()), int(among.sum())) for among in (bad, ~bad)) for its in right]
    leader = right[merits.index(max(merits))]
    for one, merit, its in zip(contenders, merits, right, strict=True):
        one.rank = 1 + sum(other > merit for other in merits)
        if one.rank > 1:  # The data picked the leader, so any of the pairs might have been the one that is tested.
            chance = chance_of_gap(*(Split.between(leader[among], its[among]) for among in (bad, ~bad)))
            one.chance = min(1.0, chance * math.comb(len(contenders), 2))
    return sorted(contenders, key=lambda one: (one.rank, one.cell))
