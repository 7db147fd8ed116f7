"""A label stays outvoted only while the votes against it count. Otherwise a judge's vote would outlast its hold."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q

from certification.labels.reopening import reopen_checks_on
from certification.labels.saving import GIVEN, NewLabel, open_disputes_over
from certification.models import ImportedLabel, Label, SetAside
from certification.rules.majority import majority
from certification.rules.truth import Answer, Source
from core.ledger.writing import SYSTEM, record
from core.sql import one_of
from judges.models import Identity, Surface


def reinstate_outvoted(surface: Surface) -> None:
    """Count the outvoted labels that no majority stands against, now that some labels are held or withdrawn."""
    if not (labels := _without_a_majority(surface)):
        return
    ImportedLabel.objects.filter(one_of("label_id", [label.pk for label in labels])).update(set_aside=None)
    reopen_checks_on({(label.response_id, label.question_digest) for label in labels})
    asked = {d.question_digest: d for judge in Identity.objects.filter(cell__surface=surface) for d in judge.dimensions}
    by_reviewer = defaultdict(list)
    for label in labels:
        dimension = asked[label.question_digest]
        by_reviewer[label.reviewer].append(NewLabel(label.response_id, dimension, Answer(label.value)))
        given = [{"dimension": dimension.name, "wording": label.question_digest, "value": label.value}]
        facts = {"response": label.response.digest, "reviewer": label.reviewer.name, "source": Source.IMPORT}
        record(GIVEN, actor=SYSTEM, subject=surface.name, **facts, labels=given, note=label.note)
    for reviewer, theirs in by_reviewer.items():
        open_disputes_over(theirs, reviewer)


def _without_a_majority(surface: Surface) -> list[Label]:
    alike = Label.objects.filter(response=OuterRef("response_id"), question_digest=OuterRef("question_digest"))
    gone = Q(imported__held_at_entry__gt=0) | Q(imported__set_aside=SetAside.WITHDRAWN)
    outvoted = Label.objects.filter(
        Exists(alike.filter(gone)),
        ~Exists(alike.filter(source=Source.SETTLEMENT)),
        surface=surface,
        imported__set_aside=SetAside.OUTVOTED,
    )
    doubtful = list(outvoted.select_related("response", "reviewer").defer("response__body").order_by("id"))
    votes = Label.objects.filter(one_of("response_id", {one.response_id for one in doubtful}), source=Source.IMPORT)
    ballots = defaultdict(list)
    for response, question, reviewer, value in votes.exclude(gone).values_list(
        "response", "question_digest", "reviewer", "value"
    ):
        ballots[response, question].append((reviewer, Answer(value)))
    return [one for one in doubtful if majority(ballots[one.response_id, one.question_digest]) in (None, one.value)]
