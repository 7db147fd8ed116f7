"""Mistakes that left a cell with a withdrawn import. Until they are back, the calls that remain would flatter it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from certification.evidence.calls import since_cut
from certification.models import Label, SetAside
from certification.rules.truth import DISPUTED, Answer, overturns
from core.prose import count
from core.sql import one_of
from judges.calls.outputs import responses_by_output
from judges.models import Call, Cell, Identity, Import, Response, Use
from judges.scales import as_text


def known_mistakes(calls: QuerySet[Call]) -> list[int]:
    """List the calls whose verdict some label speaks against.

    Withdrawn labels are among those, or withdrawing them first would hide the mistakes.
    """
    scored = calls.filter(use__in=[Use.EVIDENCE, Use.RETRY, Use.REPLAY]).exclude(scores={})
    labels = Label.objects.filter(response__in=scored.values("response")).exclude(imported__set_aside=SetAside.OUTVOTED)
    said = defaultdict(set)
    for response, question, value in labels.values_list("response", "question_digest", "value"):
        said[response, question].add(DISPUTED if value == Answer.UNSURE else value)
    labelled = scored.filter(one_of("response_id", {response for response, _ in said}))
    judges = Identity.objects.in_bulk(set(labelled.values_list("identity", flat=True)))
    return [
        pk
        for pk, response, judge, scores in labelled.order_by("id").values_list("id", "response", "identity", "scores")
        if any(
            overturns(label, flagged=dimension.name in judges[judge].flagged(scores))
            for dimension in judges[judge].dimensions
            for label in said[response, dimension.question_digest]
        )
    ]


class Fate(NamedTuple):
    """What has become of the known mistakes in one withdrawn import."""

    import_id: int
    missing: int  # While it is above zero, no soak can be approved.
    rescored: int

    @property
    def why_flattered(self) -> str:
        return (
            f"Import {self.import_id} was withdrawn after labels had shown the judge to be wrong on "
            f"{count(self.missing, 'call that has', 'calls that have')} not come back, so the rest would flatter it. "
            "The soak cannot be approved until they are imported again, or the cell is restarted."
        )


def fates_of_mistakes(cell: Cell, *, through: int | None = None) -> Iterator[Fate]:
    """`through` is the last call of a soak. What came back after it is not in that soak."""
    evidence = Call.objects.filter(since_cut(cell), identity=cell.current_identity_id, use=Use.EVIDENCE)
    evidence = evidence if through is None else evidence.filter(id__lte=through)
    for record in Import.objects.filter(cell=cell, kind=Import.Kind.CALLS).exclude(withdrawal=None).order_by("id"):
        mistakes = [pk for pk in record.withdrawal["mistakes"] if pk > cell.cut_call_id]
        # Traffic that is all newer than the withdrawal is what a restart would have left.
        older = evidence.filter(response__first_seen__lte=datetime.fromisoformat(record.withdrawal["at"]))
        if mistakes and older.exists():
            gone = list(Call.with_withdrawn.filter(one_of("judges_call.id", mistakes)).select_related("response"))
            same = evidence.filter(one_of("response_id", {call.response_id for call in gone}))
            back = dict(same.values_list("response", "scores"))
            rescored = sum(back.get(call.response_id, call.scores) != call.scores for call in gone)
            yield Fate(record.pk, _missing([call for call in gone if call.response_id not in back], evidence), rescored)


def withdrawal_warnings(cell: Cell) -> Iterator[str]:
    for fate in fates_of_mistakes(cell):
        if fate.missing:
            yield fate.why_flattered
        if fate.rescored:
            yield (
                f"{count(fate.rescored, 'call')} that labels had shown to be wrong left with import {fate.import_id}, "
                "and came back with other scores. That is sound only if the first file was misread, and not if the "
                "judge was run again."
            )


def _missing(gone: list[Call], evidence: QuerySet[Call]) -> int:
    """Count the calls with no like among the evidence. Mapped afresh, a row may keep only its id or its output."""
    ids = set(evidence.filter(given_id__in={call.given_id for call in gone}).values_list("given_id", flat=True))
    gone = [call for call in gone if call.given_id not in ids]
    alike = responses_by_output(evidence, (call.response.parts["output"] for call in gone))
    return sum(
        not any(_agree(call.response, other) for other in alike.get(as_text(call.response.parts["output"]), []))
        for call in gone
    )


def _agree(one: Response, other: Response) -> bool:
    return all(None in (part, other.parts[name]) or part == other.parts[name] for name, part in one.parts.items())
