"""Mistakes that left a cell with a withdrawn import. Until they are back, the calls that remain would flatter it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from certification.evidence.calls import counting_calls, evidence_of
from certification.models import Candidacy, Label, SetAside
from certification.rules.truth import DISPUTED, Answer, overturns
from core.errors import Conflict
from core.prose import count
from core.sql import one_of
from judges.calls.outputs import responses_by_output
from judges.models import Call, Cell, Identity, Import, Response, Use
from judges.scales import as_text

HOLDS_THE_SOAK = "The soak cannot be approved until they are imported again, or the cell is restarted."
CAME_LATER = "They have been imported since you were shown it. Read the soak again."
NARROWS_THE_SAMPLE = "Until they are imported again, a new judge's sample is drawn only from newer traffic."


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
    withdrawn_at: datetime
    missing: int  # While it is above zero, no sample may hold a response from before the withdrawal.
    rescored: int

    @property
    def flatters(self) -> str:
        return (
            f"Import {self.import_id} was withdrawn after labels had shown the judge to be wrong on "
            f"{count(self.missing, 'call that has', 'calls that have')} not come back, so the rest would flatter it."
        )


def fates_of_mistakes(cell: Cell, evidence: QuerySet[Call]) -> Iterator[Fate]:
    """Look for each withdrawn import's mistakes among the `evidence` that a sample would be drawn from."""
    for record in Import.objects.filter(cell=cell, kind=Import.Kind.CALLS).exclude(withdrawal=None).order_by("id"):
        mistakes = [pk for pk in record.withdrawal["mistakes"] if pk > cell.cut_call_id]
        at = datetime.fromisoformat(record.withdrawal["at"])
        # Traffic that is all newer than the withdrawal is what a restart would have left.
        if mistakes and evidence.filter(response__first_seen__lte=at).exists():
            gone = list(Call.with_withdrawn.filter(one_of("judges_call.id", mistakes)).select_related("response"))
            same = evidence.filter(one_of("response_id", {call.response_id for call in gone}))
            back = dict(same.values_list("response", "scores"))
            rescored = sum(back.get(call.response_id, call.scores) != call.scores for call in gone)
            missing = _missing([call for call in gone if call.response_id not in back], evidence)
            yield Fate(record.pk, at, missing, rescored)


def fair_part(cell: Cell, evidence: QuerySet[Call]) -> QuerySet[Call]:
    """Leave out the evidence from before any withdrawal whose mistakes it lacks."""
    since = max((fate.withdrawn_at for fate in fates_of_mistakes(cell, evidence) if fate.missing), default=None)
    return evidence.filter(response__first_seen__gt=since) if since else evidence


def require_mistakes_back(candidacy: Candidacy, *, through: int) -> None:
    """Refuse a soak of the judge's own calls, up to the id `through`, that lacks a withdrawn import's mistakes."""
    cell, evidence = candidacy.cell, counting_calls(candidacy, Use.EVIDENCE)
    for calls, remedy in ((evidence, HOLDS_THE_SOAK), (evidence.filter(id__lte=through), CAME_LATER)):
        if fate := next((one for one in fates_of_mistakes(cell, calls) if one.missing), None):
            raise Conflict("withdrawn_mistakes", f"{fate.flatters} {remedy}")


def withdrawal_warnings(candidacy: Candidacy, *, replayed: bool) -> Iterator[str]:
    """Warn of a soak that is not yet approved. One that is `replayed` is drawn from the traffic of every judge."""
    cell = candidacy.cell
    evidence = evidence_of(cell, cell.identities.all()) if replayed else counting_calls(candidacy, Use.EVIDENCE)
    for fate in fates_of_mistakes(cell, evidence):
        if fate.missing:
            yield f"{fate.flatters} {NARROWS_THE_SAMPLE if replayed else HOLDS_THE_SOAK}"
        if fate.rescored:
            yield (
                f"{count(fate.rescored, 'call')} that labels had shown to be wrong left with import {fate.import_id}, "
                "and came back with other scores. That is sound only if the first file was misread, and not if the "
                "judge was run again."
            )


def _missing(gone: list[Call], evidence: QuerySet[Call]) -> int:
    """Count the calls with no like among the evidence. Mapped afresh, a row may keep only its id or its output."""
    namesakes = defaultdict(list)
    for call in evidence.filter(one_of("given_id", {call.given_id for call in gone})).select_related("response"):
        namesakes[call.given_id].append(call.response)
    gone = [call for call in gone if not any(_may_be(call.response, other) for other in namesakes[call.given_id])]
    alike = responses_by_output(evidence, (call.response.parts["output"] for call in gone))
    return sum(
        not any(_agree(call.response, other) for other in alike.get(as_text(call.response.parts["output"]), []))
        for call in gone
    )


def _may_be(old: Response, new: Response) -> bool:
    """Say whether two responses under one id may be the same row. A file that drops rows may number the rest afresh."""
    texts = [old.parts["input"], old.parts["output"]]
    return None in texts or any(text in new.parts.values() for text in texts)


def _agree(one: Response, other: Response) -> bool:
    return all(None in (part, other.parts[name]) or part == other.parts[name] for name, part in one.parts.items())
