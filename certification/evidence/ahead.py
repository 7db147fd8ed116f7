"""Rows that a review has yet to count, and that were labelled before it began or in a file."""

import numpy as np

from certification.evidence.calls import first_calls
from certification.evidence.dossier import Dossier
from certification.evidence.tuning import EarlierLabels
from certification.labels.index import LabelIndex, labelled_responses
from certification.rules.counting import CountedRow
from certification.rules.truth import Source
from certification.stats.forecast import RUNS, Ahead, horizon_of
from judges.models import Use


def labelled_ahead(dossier: Dossier, rng: np.random.Generator) -> Ahead | None:
    done = len(dossier.counted)
    to_come = horizon_of(done, dossier.bars) - done
    return _in_the_frame(dossier, done, to_come) if dossier.frozen else _in_the_soak(dossier, to_come, rng)


def _in_the_frame(dossier: Dossier, done: int, to_come: int) -> Ahead | None:
    """Pass over what the review's own queue has labelled ahead. Those are outliers, which are unlike the rest."""
    labels, began = dossier.labels, dossier.candidacy.frozen_at
    brought = {
        response
        for response in labels.by_response
        if not labels.missing(response)
        and any(one.source == Source.IMPORT or (began and one.created_at < began) for one in labels.all_on(response))
    }
    rows = [row for row in dossier.frame[done : done + to_come] if row.response_id in brought] if brought else []
    if not rows:
        return None
    places = np.full(to_come, -1)
    places[[row.position - done for row in rows]] = range(len(rows))
    return Ahead(dossier.method.sample([dossier.counted_row(row) for row in rows], dossier.names), places)


def _in_the_soak(dossier: Dossier, to_come: int, rng: np.random.Generator) -> Ahead | None:
    """Shuffle for each run: the true order would tell an approver how a review ends before they chose to begin it."""
    candidacy = dossier.candidacy
    labelled = labelled_responses(candidacy.cell.surface_id, dossier.dimensions)
    if dossier.tally.replayed or not labelled:
        return None
    calls, left_out = first_calls(candidacy, labelled, Use.EVIDENCE), EarlierLabels(candidacy).left_out
    index = LabelIndex(dossier.dimensions, calls)
    rows = [
        CountedRow(response=call.digest, flagged=candidacy.identity.flagged(call.scores), labels=index.resolved(pk))
        for pk, call in calls.items()
        if pk not in left_out and not index.missing(pk)
    ]
    if not rows:
        return None
    size = max(len(rows), dossier.tally.n - len(left_out.intersection(calls)))
    places = np.full((RUNS, to_come), -1)
    for run in places:
        drawn = rng.choice(size, min(size, to_come), replace=False)
        run[: len(drawn)] = np.where(drawn < len(rows), drawn, -1)
    return Ahead(dossier.method.sample(rows, dossier.names), places)
