"""Trials: an edited judge's scores on labelled responses. They are practice, so they make no call and no identity."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.db import transaction
from django.db.models import QuerySet
from pydantic import AfterValidator, Field, StrictBool

from certification.analysis.labelled import Labelled
from certification.labels.index import labelled_responses
from certification.models import Trial, TrialScore
from core import limits
from core.errors import Conflict, NotFound, Refusal
from core.prose import listing
from core.sql import one_of
from core.validation import Name, Sha256, Strict, nested_values
from judges.cells import lock_cell
from judges.contracts.schema import Dimension, Facet, JudgeSpec, RubricSpec, Scope
from judges.identity import Document, fingerprint, identity_document
from judges.models import Cell, Response
from judges.property_order import order_digest


class Edit(Strict):
    """The parts of an edited contract that make a cell's judge."""

    judge: JudgeSpec
    rubric: RubricSpec
    scope: Scope
    ran_with: Name = "unnamed"
    again: StrictBool = False  # Open a new trial even if this judge has one.


def _shallow(scores: dict[str, Any]) -> dict[str, Any]:
    list(nested_values(scores))
    return scores


class Scored(Strict):
    digest: Sha256
    scores: Annotated[dict[str, Any], AfterValidator(_shallow)] = Field(max_length=500)
    critique: str | None = Field(None, max_length=limits.CALL_CHARACTERS)


@transaction.atomic
def open_trial(cell: Cell, edit: Edit, *, actor: str) -> Trial:
    """Open a trial of the edit against the cell's present judge, or return the one that it has, to go on with."""
    cell = lock_cell(cell.pk)
    document = _edited(cell, edit)
    if not labelled_responses(cell.surface_id, cell.identity.dimensions):
        raise Conflict("no_labels", f"People have labelled no response of {cell.name} yet, so there is nothing to try.")
    same = {
        "against": cell.identity,
        "fingerprint": fingerprint(document),
        "order_digest": order_digest(edit.judge.params),
        "ran_with": edit.ran_with,
    }
    begun = None if edit.again else cell.trials.filter(**same).order_by("id").last()
    return begun or cell.trials.create(**same, document=document, created_by=actor)


def _edited(cell: Cell, edit: Edit) -> Document:
    if (edit.judge.name, edit.rubric.name) != (cell.judge.name, cell.rubric.name):
        raise Refusal("another_cell", f"Send the judge {cell.judge.name!r} and the rubric {cell.rubric.name!r}.")
    asked = {one.name for facet in edit.rubric.facets if facet.name == cell.facet for one in facet.dimensions}
    labelled = [one.name for one in cell.identity.dimensions]
    if asked.isdisjoint(labelled):
        raise Refusal(
            "nothing_to_compare",
            f"The labels are on {listing(map(repr, labelled))}, and the edited facet {cell.facet!r} asks none of that.",
        )
    return identity_document(
        judge=edit.judge, rubric=edit.rubric, facet=cell.facet, surface=cell.surface.name, scope=edit.scope
    )


def find_trial(cell: Cell, number: int) -> Trial:
    if trial := cell.trials.select_related("against__cell").filter(pk=number).first():
        return trial
    raise NotFound("unknown_trial", f"{cell.name} has no trial {number}.")


def dimensions_of(trial: Trial) -> list[Dimension]:
    document = trial.document
    facet = next(facet for facet in document["rubric"]["facets"] if facet["name"] == document["cell"]["facet"])
    return Facet.model_validate(facet).dimensions


def still_to_score(trial: Trial, labelled: Labelled) -> QuerySet[Response]:
    """Select the labelled responses that the trial has not scored, and whose text has not been erased."""
    scored = TrialScore.objects.filter(trial=trial).values_list("response_id", flat=True)
    return Response.objects.filter(one_of("id", labelled.responses.difference(scored))).exclude(body="")


@transaction.atomic
def add_scores(trial: Trial, rows: Sequence[Scored], labelled: Labelled) -> int:
    """Keep the first verdict on each response that the trial wants, and return how many were kept."""
    lock_cell(trial.cell_id)  # Erasure takes it too, so no critique is kept on a response that is being erased.
    wanted = still_to_score(trial, labelled).filter(digest__in=[row.digest for row in rows])
    ids, dimensions, kept = dict(wanted.values_list("digest", "id")), dimensions_of(trial), []
    for row in rows:
        if response := ids.pop(row.digest, None):
            read = {one.name: one.scale.read(row.scores[one.name]) for one in dimensions if one.name in row.scores}
            scores = {name: score for name, score in read.items() if score is not None}
            kept.append(TrialScore(trial=trial, response_id=response, scores=scores, critique=row.critique or None))
    return len(TrialScore.objects.bulk_create(kept))
