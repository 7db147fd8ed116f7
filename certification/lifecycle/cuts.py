"""How much of people's work a cut discards."""

from django.db.models import Exists, OuterRef

from certification.evidence.calls import since_cut
from certification.labels.index import counting_labels
from certification.lifecycle.candidacies import live_candidacies
from judges.models import Call, Cell, Use


def labels_lost_in_a_cut(cell: Cell) -> int:
    """Count the labels, whoever gave them, on responses that any of the cell's judges has scored since its last cut."""
    runs = live_candidacies().filter(cell=cell).select_related("identity")
    judged = Call.objects.filter(since_cut(cell), identity__in=list(cell.identities.all())).exclude(use=Use.BEFORE_CUT)
    labels = counting_labels().filter(
        Exists(judged.filter(response=OuterRef("response_id"))),
        surface=cell.surface_id,
        question_digest__in=[one.question_digest for run in runs for one in run.identity.dimensions],
    )
    return labels.count()
