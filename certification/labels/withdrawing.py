"""Setting an import's labels aside for good, with the disputes that only they kept open."""

from itertools import groupby
from operator import attrgetter, itemgetter

from certification.labels.holds import LABELS_PER_ENTRY
from certification.labels.index import LabelIndex, StoredLabel
from certification.labels.outvoting import reinstate_outvoted
from certification.labels.saving import CHECK
from certification.models import Dispute, ImportedLabel, SetAside
from certification.rules.truth import DISPUTED, Answer, is_unchecked_failure, resolve
from core.ledger.writing import record_each
from core.sql import one_of
from judges.contracts.schema import Dimension
from judges.models import Import


def withdraw_labels(file: Import, *, actor: str) -> None:
    """Withdraw a file's labels, with the surface locked. The ledger lists those that were counting."""
    imported = ImportedLabel.objects.filter(label_import__file=file)
    counting = imported.filter(set_aside=None, held_at_entry=None).order_by(
        "label_import", "label__question_digest", "pk"
    )
    columns = ("reviewer__name", "question_digest", "response__digest", "value", "response_id")
    rows = list(counting.values_list(*(f"label__{column}" for column in columns)))
    for (reviewer, question), group in groupby(rows, itemgetter(0, 1)):
        labels = [{"response": response, "value": value} for _, _, response, value, _ in group]
        facts = {"import": file.pk, "reviewer": reviewer, "wording": question}
        parts = (labels[start : start + LABELS_PER_ENTRY] for start in range(0, len(labels), LABELS_PER_ENTRY))
        record_each(
            "labels.withdrawn", (facts | {"labels": part} for part in parts), actor=actor, subject=file.surface.name
        )
    imported.update(set_aside=SetAside.WITHDRAWN)
    file.label_imports.update(sizes={}, held={})
    reinstate_outvoted(file.surface)
    _close_disputes({(response, question) for _, question, _, _, response in rows})


def _close_disputes(questions: set[tuple[int, str]]) -> None:
    """Delete the open disputes on these responses' questions that the remaining labels give no cause for."""
    responses = {response for response, _ in questions}
    disputes = Dispute.objects.filter(one_of("response_id", responses), settlement=None)
    touched = [one for one in disputes if (one.response_id, one.question_digest) in questions]
    asked = {one.question_digest: Dimension.model_validate(one.dimension) for one in touched}
    index = LabelIndex(list(asked.values()), responses, key=attrgetter("question_digest"))
    groundless = [one.pk for one in touched if not _has_cause(one, index.on(one.response_id, one.question_digest))]
    Dispute.objects.filter(one_of("id", groundless)).delete()


def _has_cause(dispute: Dispute, given: list[StoredLabel]) -> bool:
    if dispute.cause == CHECK:
        return is_unchecked_failure(given)
    is_about_invention = dispute.cause in ("invention", "correction") and resolve(given) == Answer.INVENTED
    return is_about_invention or resolve(given) == DISPUTED
