"""What has counted any of an import. A cell that has cannot lose it without being cut."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from certification.evidence.calls import since_cut
from certification.evidence.dossier import Dossier
from certification.evidence.predecessors import length_counted
from certification.evidence.probes import load_probes
from certification.evidence.withdrawn import known_mistakes
from certification.labels.index import counting_labels
from certification.labels.spot_checks import standing_checks
from certification.models import BridgePick, Candidacy, FrameRow, Outlier, Purpose, WantedResponse
from core.sql import one_of
from judges.models import Call, Cell, Import, Use


def reliance_on_labels(cell: Cell, record: Import) -> Iterator[str]:
    """Yield each reason why the cell cannot do without an import's labels. Held ones were never counted."""
    for run in _runs(cell):
        questions = [dimension.question_digest for dimension in run.identity.dimensions]
        labels = counting_labels(run).filter(imported__label_import__file=record, question_digest__in=questions)
        labelled = Q(response__in=labels.values("response"))
        if run.frozen_at:
            counted = max(length_counted(run), len(Dossier(run).counted) if run.is_live else 0)
            if run.framerow_set.filter(labelled, position__lt=counted).exists():
                yield "a frame has counted these labels"
        if run.bridgepick_set.filter(labelled).exists():
            yield "a bridge has counted these labels"
        if run.outlier_set.filter(labelled).exists():
            yield "these labels answered for its outliers"
        if standing_checks().filter(labelled, candidacy=run).exists():
            yield "these labels answered its spot checks"


def reliance_on_calls(cell: Cell, calls: QuerySet[Call]) -> Iterator[str]:
    """Yield each reason why the cell cannot do without these calls."""
    calls, runs = calls.filter(since_cut(cell)), _runs(cell)
    ours = Q(call__in=calls.values("pk"), candidacy__cell=cell)
    for picks, reason in (
        (FrameRow.objects, "a frame was drawn from these calls"),
        (Outlier.objects, "its outliers were picked from these calls"),
        (BridgePick.objects, "a bridge has counted these calls"),
        (standing_checks(), "spot checks were drawn from these calls"),
        (WantedResponse.objects, "a new judge's sample was drawn from these calls"),
    ):
        if picks.filter(ours).exists():
            yield reason
    for run in runs:
        own = calls.filter(identity=run.identity_id)
        if run.frozen_at and _approved_on(run, own):
            yield "its soak was approved on these calls"
        if _rests_on_probes(run, own):
            yield "the gate has counted these probes"
    # Before any frame, the soak's approval waits for them to come back. Afterwards nothing would.
    if any(run.frozen_at for run in runs) and known_mistakes(calls):
        yield "labels show that the judge was wrong on some of these calls"


def _runs(cell: Cell) -> list[Candidacy]:
    """List the cell's candidacies since its last cut. A later judge can build on any of them."""
    runs = cell.candidacies.select_related("identity").order_by("id")
    if cell.cut_at:
        runs = runs.filter(
            Q(opened_at__gt=cell.cut_at) | Q(current=True) | Q(staged=True) | Q(frozen_at__gt=cell.cut_at)
        )
    return list(runs)


def _approved_on(run: Candidacy, calls: QuerySet[Call]) -> bool:
    soaked = Q(use=Use.EVIDENCE, id__lte=run.approved_tally["last_call_id"])
    replayed = Q(use__in=[Use.EVIDENCE, Use.REPLAY, Use.PROBE], response__in=run.wanted.values("response"))
    return calls.filter(soaked | replayed).exists()


def _rests_on_probes(run: Candidacy, calls: QuerySet[Call]) -> bool:
    """Say whether any of the calls is a probe that a review rests on, that failed, or whose pair may yet fail."""
    asked = [dimension for dimension in run.identity.dimensions if dimension.requires_confirmation]
    replayed = Q(use=Use.REPLAY, response__in=run.wanted.filter(purpose=Purpose.PROBE).values("response"))
    probes = calls.filter(Q(use=Use.PROBE) | replayed)
    if not asked or not probes.exists():
        return False
    pairs = load_probes(run).pairs
    if run.frozen_at and probes.filter(one_of("judges_call.id", [call.pk for pair in pairs for call in pair])).exists():
        return True
    caught = [call.response_id for pair in pairs if all(map(pair.succeeds, asked)) for call in pair]
    doubtful = probes.exclude(scores={})
    return (doubtful.exclude(one_of("response_id", caught)) if caught else doubtful).exists()
