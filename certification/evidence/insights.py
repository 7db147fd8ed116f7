"""The figures shown beside the gate. They decide nothing, so they are worked out with no lock held."""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from certification.evidence.ahead import labelled_ahead
from certification.evidence.bridge_forecast import forecast_bridge
from certification.evidence.calls import first_calls
from certification.evidence.dossier import Dossier
from certification.evidence.frames import choose_route
from certification.evidence.report import Critiques, Insights, Provisional
from certification.evidence.tally import live_tally
from certification.labels.index import LabelIndex, labelled_responses, outvoted_labels
from certification.models import CritiqueRating, Route
from certification.rules.gate import State
from certification.rules.truth import DISPUTED, Answer, Source, failed_by_people, resolve
from certification.stats.agreement import Agreement, agreement, auc, share
from certification.stats.discrimination import Outcome
from certification.stats.forecast import Forecast, forecast
from certification.stats.groups import likeness
from certification.stats.marks import better_mark
from judges.contracts.schema import Dimension
from judges.models import Use
from judges.scales import NumberScale

Scores = dict[int, dict[str, Any]]  # By response.


def insights_into(dossier: Dossier) -> Insights:
    candidacy = dossier.candidacy
    # A bridge's disagreements are picked because one judge is wrong, so they would swamp the rates.
    picked = candidacy.bridgepick_set.filter(is_row=False).values_list("response_id", flat=True)
    labelled = labelled_responses(candidacy.cell.surface_id, dossier.dimensions).difference(picked)
    calls = first_calls(candidacy, labelled, Use.EVIDENCE, Use.REPLAY, Use.TEST)
    scores, index = (
        {response: call.scores for response, call in calls.items()},
        LabelIndex(dossier.dimensions, labelled),
    )
    provisional = {d.name: _provisional(dossier, d, scores, index) for d in dossier.dimensions}
    ratings = list(CritiqueRating.objects.filter(identity=candidacy.identity_id).values_list("right", flat=True))
    critiques = Critiques(rated=len(ratings), right=sum(ratings))
    return Insights(forecast=_forecast(dossier), provisional=provisional, critiques=critiques)


def _forecast(dossier: Dossier) -> Forecast | None:
    under_way = dossier.candidacy.state in (State.AWAITING_SOAK_APPROVAL, State.REVIEWING)
    if not under_way or dossier.provisional.outcome != Outcome.OPEN or len(dossier.counted) >= dossier.bars.max_labels:
        return None
    if not dossier.frozen and choose_route(dossier.wanted).route != Route.FRAME:
        return None  # It will start from old labels, which this would leave out.
    tally, rng = dossier.tally, np.random.default_rng(dossier.candidacy.pk)  # So that the same evidence reads the same.
    if bridge := dossier.provisional.bridge:
        return forecast_bridge(dossier, bridge, rng)
    alike = max(dimension.clusters.design_effect for dimension in tally.dimensions.values())
    return forecast(
        dossier.sample._replace(likeness=likeness(alike, tally.n)),
        standings=dossier.method.standings,
        flag_counts=[(tally.dimensions[name].clusters.flagged, tally.n) for name in dossier.names],
        bars=dossier.bars,
        rng=rng,
        ahead=labelled_ahead(dossier, rng),
    )


def _provisional(dossier: Dossier, dimension: Dimension, scores: Scores, index: LabelIndex) -> Provisional:
    name, scale, tally = dimension.name, dimension.scale, live_tally(dossier.candidacy)
    resolved = {response: resolve(index.on(response, name)) for response in scores}
    found = {response: failed_by_people(label) for response, label in resolved.items()}
    known = [(scores[response].get(name), failed) for response, failed in found.items() if failed is not None]
    pairs = [(score is not None and scale.fails(score), failed) for score, failed in known]

    area = advice = None
    if isinstance(scale, NumberScale):
        merit = np.array([math.inf if score is None else scale.merit(score) for score, _ in known])
        failed, scored = np.array([failed for _, failed in known], dtype=bool), np.isfinite(merit)
        area = auc(merit[scored & ~failed].tolist(), merit[scored & failed].tolist())
        if dossier.prefix.outcome in (Outcome.REJECTED, Outcome.INCONCLUSIVE):
            advice = better_mark(merit, failed, current=scale.merit(scale.mark), bars=dossier.bars)
            advice = advice and replace(advice, mark=scale.merit(advice.mark))  # Merit is its own inverse.

    return Provisional(
        labels=len(pairs),
        disputed=list(resolved.values()).count(DISPUTED),
        catch=share(pairs.count((True, True)), sum(failed for _, failed in pairs)),
        false_rejection=share(pairs.count((True, False)), sum(not failed for _, failed in pairs)),
        agreement=agreement(pairs),
        auc=area,
        repeatability=share(tally.repeats_agreed[name], tally.repeats[name]),
        between_reviewers=_between_reviewers(index, dimension, dossier.candidacy.cell.surface_id),
        better_mark=advice,
    )


def _between_reviewers(index: LabelIndex, dimension: Dimension, surface_id: int) -> Agreement:
    """Compare the first answers of the first two reviewers of each response, where both were sure.

    Outvoted labels are among them, or a majority would leave nothing but agreement.
    """
    pairs, outvoted = [], outvoted_labels(surface_id, dimension)
    for response in index.by_response:
        firsts: dict[int, str] = {}
        labels = index.on(response, dimension.name)
        if response in outvoted:  # Stored apart from the others, so their order would put a minority last.
            labels = sorted([*labels, *outvoted[response]], key=attrgetter("reviewer", "id"))
        for given in labels:
            if given.source != Source.SETTLEMENT:
                firsts.setdefault(given.reviewer, given.value)
        two = list(firsts.values())[:2]
        if len(two) == 2 and Answer.UNSURE not in two:
            pairs.append((two[0] != Answer.PASS, two[1] != Answer.PASS))
    return agreement(pairs)
