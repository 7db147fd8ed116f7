"""Saving labels, and opening the disputes that they cause."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from certification import signals
from certification.jobs import request_refresh
from certification.labels.holds import hold_echoes
from certification.labels.index import LabelIndex, StoredLabel
from certification.labels.reopening import reopen_checks_on
from certification.models import Dispute, ImportedLabel, Label, LabelImport, SetAside
from certification.rules.truth import DISPUTED, Answer, Source, is_unchecked_failure, resolve
from core import sql
from core.ledger.writing import record_each
from core.locks import Lock, hold
from core.models import User
from core.sql import one_of
from judges.cells import lock_cells
from judges.contracts.schema import Dimension
from judges.models import Call, Cell, Response, Surface

COLUMNS = (
    *("id", "response_id", "wording", "value", "note"),
    *("surface_id", "source", "reviewer_id", "entered_by", "created_at"),
)
IS_OPEN = "SELECT 1 FROM certification_dispute WHERE response_id = %s AND wording = %s AND settlement_id IS NULL"
GIVEN = "label.given"
CHECK = "check"  # The cause of a dispute that only asks an approver for a second look.


class NewLabel(NamedTuple):
    response_id: int
    dimension: Dimension
    value: Answer
    note: str = ""


class SourcedLabel(NamedTuple):
    source: LabelImport
    label: NewLabel
    outvoted: bool  # By the other raters of its file. It is kept, but never counts.


def lock_surface(surface_id: int) -> dict[int, Cell]:
    """Labels are shared, so writing one locks every cell that could count it."""
    return {cell.pk: cell for cell in lock_cells("surface_id", [surface_id])}


def save_labels(
    surface: Surface, new_labels: Sequence[NewLabel], *, reviewer: User, source: Source, actor: str
) -> Sequence[int]:
    """Append labels, with the surface locked, and ask every cell that judged these responses to look again.

    Returns their ids.
    """
    labels = _append(surface, new_labels, reviewer=reviewer, source=source, actor=actor)
    open_disputes_over(new_labels, reviewer)
    return labels


def save_imported_labels(sourced: Sequence[SourcedLabel]) -> bool:
    """Add labels to imports, as `save_labels` does. Those that repeat a judge are held, and dispute nothing.

    Returns whether any labels were held, of these imports or of earlier ones.
    """
    groups: dict[tuple[LabelImport, bool], list[NewLabel]] = defaultdict(list)
    for one in sourced:
        groups[one.source, one.outvoted].append(one.label)
    for (source, outvoted), new_labels in groups.items():
        _append_imported(source, new_labels, outvoted=outvoted)
    dimensions = {one.label.dimension.name: one.label.dimension for one in sourced}
    held = hold_echoes(sourced[0].source.surface, list(dimensions.values()), {one.label.response_id for one in sourced})
    for (source, outvoted), new_labels in groups.items():
        if not outvoted:
            open_disputes_over(new_labels, source.reviewer)
    return held


def _append_imported(source: LabelImport, new_labels: Sequence[NewLabel], *, outvoted: bool) -> None:
    kind, why = ("label.outvoted", SetAside.OUTVOTED.value) if outvoted else (GIVEN, None)
    labels = _append(
        source.surface, new_labels, reviewer=source.reviewer, source=Source.IMPORT, actor=source.entered_by, kind=kind
    )
    rows = ((pk, source.pk, why) for pk in labels)
    sql.insert(ImportedLabel._meta.db_table, ("label_id", "label_import_id", "set_aside"), rows, many=True)
    source.sizes = dict(Counter(source.sizes) + Counter(one.dimension.question_digest for one in new_labels))
    source.save(update_fields=["sizes"])


def _append(
    surface: Surface, new_labels: Sequence[NewLabel], *, reviewer: User, source: Source, actor: str, kind: str = GIVEN
) -> Sequence[int]:
    responses = {one.response_id for one in new_labels}
    labels = sql.next_ids(Label._meta.db_table, len(new_labels))
    shared = surface.pk, str(source), reviewer.pk, actor, sql.moment(timezone.now())
    rows = (
        (pk, one.response_id, one.dimension.question_digest, str(one.value), one.note, *shared)
        for pk, one in zip(labels, new_labels, strict=True)
    )
    sql.insert(Label._meta.db_table, COLUMNS, rows, many=len(labels) != 1)
    digests = dict(Response.objects.filter(one_of("id", responses)).values_list("id", "digest"))
    by_response = defaultdict(list)
    for one in new_labels:
        by_response[one.response_id, one.note].append(
            {"dimension": one.dimension.name, "wording": one.dimension.question_digest, "value": one.value}
        )
    facts = (
        {"response": digests[response], "reviewer": reviewer.name, "source": source, "labels": given, "note": note}
        for (response, note), given in by_response.items()
    )
    record_each(kind, facts, actor=actor, subject=surface.name)
    request_refresh(Call.objects.filter(one_of("response_id", responses)).values_list("cell_id", flat=True))
    return labels


def open_dispute(response_id: int, dimension: Dimension, cause: str) -> None:
    if sql.run(IS_OPEN, [response_id, dimension.question_digest]):
        return
    details = {"dimension": dimension.model_dump(mode="json"), "cause": cause}
    hold(Lock.LEDGER)  # Two cells' jobs may open the same one, and each will want this lock afterwards.
    dispute, opened = Dispute.objects.get_or_create(
        response_id=response_id, question_digest=dimension.question_digest, settlement=None, defaults=details
    )
    if opened:
        reopen_checks_on({(response_id, dimension.question_digest)})
        signals.dispute_opened.send(Dispute, dispute_id=dispute.pk)


def unsettled(responses: Collection[int], dimensions: Sequence[Dimension]) -> set[int]:
    """Which of these responses have a dispute on one of these dimensions that can still be settled."""
    disputes = Dispute.objects.filter(
        response__in=responses, question_digest__in=[d.question_digest for d in dimensions]
    )
    return set(disputes.filter(settlement=None).exclude(response__body="").values_list("response_id", flat=True))


def open_disputes_over(new_labels: Sequence[NewLabel], reviewer: User) -> None:
    """Open the disputes that labels cause as they begin to count."""
    question = attrgetter("question_digest")  # Two rubrics may use one name.
    dimensions = {question(one.dimension): one.dimension for one in new_labels}
    index = LabelIndex(list(dimensions.values()), {one.response_id for one in new_labels}, key=question)
    checks = Dispute.objects.filter(one_of("response_id", list(index.by_response)), cause=CHECK, settlement=None)
    checked = set(checks.values_list("response_id", flat=True))
    # `invented` outweighs `fail` with no dispute, but an approver must still rule on it.
    reopen_checks_on({(one.response_id, question(one.dimension)) for one in new_labels if one.value == Answer.INVENTED})
    for one in new_labels:
        given = index.on(one.response_id, question(one.dimension))
        if resolve(given) == DISPUTED:
            corrected = sum(label.reviewer == reviewer.pk for label in given) > 1
            cause = "correction" if corrected else "unsure" if one.value == Answer.UNSURE else "disagreement"
            _checks_on(one).update(cause=cause)
            open_dispute(one.response_id, one.dimension, cause)
        elif one.response_id in checked and _is_second_look(given):
            _checks_on(one).delete()  # A second reviewer came after all, and agreed.


def _is_second_look(given: Sequence[StoredLabel]) -> bool:
    return len(given) > 1 and given[-1].source != Source.SETTLEMENT and not is_unchecked_failure(given)


def _checks_on(label: NewLabel) -> QuerySet[Dispute]:
    question = label.dimension.question_digest
    return Dispute.objects.filter(response=label.response_id, question_digest=question, cause=CHECK, settlement=None)
