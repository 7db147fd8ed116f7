"""Holding imported labels that repeat a judge. A held label counts for nobody until its import is attested."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from django.db.models import Case, F, Q, QuerySet, When, Window
from django.db.models.functions import RowNumber
from pydantic import BaseModel

from certification.jobs import request_refresh
from certification.labels.reopening import reopen_checks_on
from certification.models import ImportedLabel, LabelImport
from certification.rules.echoes import FEWEST, Comparison, Echo, find_echoes
from certification.rules.truth import Answer
from core.ledger.writing import SYSTEM, record_each, tip
from core.loading import load
from core.locks import Lock, hold
from core.prose import count, listing
from core.sql import one_of
from judges.contracts.schema import Dimension
from judges.models import Call, Identity, Surface, Use
from judges.scales import Score

SAMPLE = 1000  # Of a large import, about so many labels are compared, beside those that are about to count.
STEP, PLACES = 61_813, 100_003  # A golden share of a prime, which scatters ids evenly at any interval.
RUNS = 5  # So many of a judge's calls on one response are compared. A canned reply may have thousands.
LABELS_PER_ENTRY = 1000
SUSPECT = ("label_id", "label__response_id", "label__value")


class Suspect(NamedTuple):
    label_id: int
    response_id: int
    value: str


class ImportsReport(BaseModel):
    """The imported labels on a cell's questions that are held, and those that someone vouched for."""

    held: int
    attested: int
    attested_by: list[str]


def changed_imports(surface_id: int) -> list[LabelImport]:
    """Load the imports that were ever held or attested."""
    return load(LabelImport, "surface_id = %s AND changed_at_entry > 0", surface_id)


def held_imports(surface_id: int, dimensions: Sequence[Dimension]) -> list[LabelImport]:
    imports = LabelImport.objects.filter(surface=surface_id, attestation=None, changed_at_entry__gt=0)
    return [one for one in imports.select_related("reviewer").order_by("id") if one.held_on(dimensions)]


def report_imports(surface_id: int, dimensions: Sequence[Dimension]) -> ImportsReport:
    imports = changed_imports(surface_id)
    attested = [one for one in imports if one.attestation and one.size_on(dimensions)]
    return ImportsReport(
        held=sum(one.held_on(dimensions) for one in imports),
        attested=sum(one.size_on(dimensions) for one in attested),
        attested_by=sorted({one.attestation["by"] for one in attested}),
    )


def import_warnings(report: ImportsReport, *, signed_on_held: int = 0) -> Iterator[str]:
    if signed_on_held:
        yield (
            f"The certificate rests on {count(signed_on_held, 'response')} whose imported labels have since been found "
            "to repeat a judge's own verdicts. If people did not make them, it proves nothing: revoke it."
        )
    if report.held:
        yield (
            f"{count(report.held, 'imported label is', 'imported labels are')} held for repeating a judge's own "
            "verdicts. Held labels count toward no new certificate, and reviewers are asked afresh, unless an "
            "approver or operator attests on the cell's page that people made them."
        )
    if report.attested:
        labels = count(report.attested, "imported label")
        yield f"{listing(report.attested_by)} attested that people made {labels}. Nothing else shows that they did."


def hold_echoes(
    surface: Surface, dimensions: Sequence[Dimension], responses: Collection[int], *, openings: bool = False
) -> bool:
    """Hold what repeats any judge on the surface, of the imports that label these responses. Say whether any was.

    `openings` also tests a large import's first labels alone, as its first batch was, for judges that reported since.
    """
    held = False
    for dimension in dimensions:
        suspects = _suspects(surface, dimension, responses)
        held |= _hold_among(suspects, dimension, only_these=False)
        if openings:
            held |= _hold_among(_openings(suspects, dimension), dimension, only_these=True)
    if held:
        request_refresh(surface.cell_set.values_list("id", flat=True))
    return held


def _hold_among(suspects: dict[int, list[Suspect]], dimension: Dimension, *, only_these: bool) -> bool:
    held, scored = False, {one.response_id for labels in suspects.values() for one in labels}
    for (judge, _), scores in runs_on(scored, dimension.name).items():
        flags = {pk: bool(judge.flagged({dimension.name: score})) for pk, score in scores.items()}
        for echo in find_echoes(_compare(pk, labels, flags) for pk, labels in suspects.items()):
            held |= _hold(echo, judge, dimension, scored=flags, only_scored=only_these)
    return held


def _openings(import_ids: Collection[int], dimension: Dimension) -> dict[int, list[Suspect]]:
    sizes = LabelImport.objects.filter(one_of("id", import_ids)).values_list("id", "sizes") if import_ids else []
    labels = _on(dimension).exclude(label__value=Answer.UNSURE).order_by("label_id").values_list(*SUSPECT)
    large = (pk for pk, of in sizes if of.get(dimension.question_digest, 0) > SAMPLE)
    return {pk: [Suspect(*label) for label in labels.filter(label_import=pk)[:SAMPLE]] for pk in large}


def _on(dimension: Dimension) -> QuerySet[ImportedLabel]:
    return ImportedLabel.objects.filter(label__question_digest=dimension.question_digest)


def _suspects(surface: Surface, dimension: Dimension, responses: Collection[int]) -> dict[int, list[Suspect]]:
    """Load, by import, the unattested labels to compare. Small imports all come, since they are judged together."""
    question = dimension.question_digest
    sizes = dict(LabelImport.objects.filter(surface=surface, attestation=None).values_list("id", "sizes"))
    sizes = {pk: of[question] for pk, of in sizes.items() if question in of}
    if not sizes:
        return {}
    labels = _on(dimension).exclude(label__value=Answer.UNSURE)
    small = {pk for pk, size in sizes.items() if size < FEWEST}
    found: dict[int, set[Suspect]] = defaultdict(set)
    for wanted in (one_of("response_id", responses), one_of("label_import_id", small)):
        for pk, *label in labels.filter(wanted).values_list("label_import_id", *SUSPECT):
            if pk in sizes:
                found[pk].add(Suspect(*label))
    for pk in found.keys() - small:
        # From all over the import, since a sorted file's first rows say nothing of the rest.
        spread = labels.alias(place=F("label_id") * STEP % PLACES).filter(place__lt=PLACES * SAMPLE // sizes[pk])
        found[pk].update(Suspect(*label) for label in spread.filter(label_import=pk).values_list(*SUSPECT))
    return {pk: list(found[pk]) for pk in sorted(found)}


def runs_on(responses: Collection[int], name: str) -> dict[tuple[Identity, int], dict[int, Score]]:
    """Give each judge's scores on a dimension, by response: from the first time that it ran, the second, and so on.

    A column may be a copy of any run. Neither rewording a question nor withdrawing its calls hides one.
    """
    calls = Call.with_withdrawn.filter(one_of("response_id", responses)).exclude(scores={})
    # Evidence first, and what was withdrawn last, so that an earlier test does not split the run that counts in two.
    order = Case(When(use=Use.EVIDENCE, then=0), When(use=Use.WITHDRAWN, then=2), default=1), "id"
    runs = calls.annotate(run=Window(RowNumber(), partition_by=["identity", "response"], order_by=order))
    rows = runs.filter(run__lte=RUNS).order_by("run", "id").values_list("identity_id", "run", "response_id", "scores")
    found = list(rows) if responses else []
    judges = Identity.objects.select_related("cell").in_bulk({identity for identity, *_ in found})
    by_run: dict[tuple[Identity, int], dict[int, Score]] = defaultdict(dict)
    for identity, run, response, scores in found:
        if name in scores:
            by_run[judges[identity], run][response] = scores[name]
    return by_run


def _compare(import_id: int, labels: list[Suspect], flags: dict[int, bool]) -> Comparison:
    agrees = Counter(flags[one.response_id] == (one.value != Answer.PASS) for one in labels if one.response_id in flags)
    return Comparison(import_id, len(labels), agrees.total(), agrees[True])


def _hold(echo: Echo, judge: Identity, dimension: Dimension, *, scored: Collection[int], only_scored: bool) -> bool:
    held = False
    for part in echo.parts:
        # A judge that scored a lesser part of an import casts doubt on that part alone.
        reach = Q() if 2 * part.compared >= part.size and not only_scored else Q(one_of("response_id", scored))
        labels = _on(dimension).filter(
            reach, label_import=part.import_id, label_import__attestation=None, held_at_entry=None, set_aside=None
        )
        if labels.exists():
            hold(Lock.LEDGER)  # Holds, attestations and signatures take turns under it.
            repeats = {"judge": judge.cell.name, "agreed": echo.agreed, "compared": echo.compared}
            held |= _record_hold(LabelImport.objects.get(pk=part.import_id), labels, dimension, repeats)
    return held


def _record_hold(
    source: LabelImport, labels: QuerySet[ImportedLabel], dimension: Dimension, repeats: dict[str, object]
) -> bool:
    columns = ("label_id", "label__response_id", "label__response__digest", "label__value")
    rows = list(labels.order_by("label_id").values_list(*columns))
    if not rows:
        return False
    question, listed = dimension.question_digest, ({"response": digest, "value": value} for *_, digest, value in rows)
    facts = repeats | {"import": source.pk, "reviewer": source.reviewer.name, "wording": question}
    entries = (facts | {"labels": some} for some in iter(lambda: list(islice(listed, LABELS_PER_ENTRY)), []))
    record_each("labels.held", entries, actor=SYSTEM, subject=source.surface.name)
    source.changed_at_entry, _ = tip()
    ImportedLabel.objects.filter(one_of("label_id", [pk for pk, *_ in rows])).update(
        held_at_entry=source.changed_at_entry
    )
    reopen_checks_on({(response, question) for _, response, *_ in rows})
    before = source.held.get(question, {}).get("labels", 0)
    source.held[question] = repeats | {"dimension": dimension.name, "labels": before + len(rows)}
    source.save(update_fields=["changed_at_entry", "held"])
    return True
