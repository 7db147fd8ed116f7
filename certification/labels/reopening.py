"""Opening finished spot checks again, when their labels change."""

from collections.abc import Collection

from django.utils import timezone

from certification.models import SpotCheck
from core.locks import Lock, hold
from core.sql import one_of
from judges.models import Identity


def reopen_checks_on(questions: Collection[tuple[int, str]]) -> None:
    """Reopen the checks that ask these questions, each a response's id and a question's digest, in any cell."""
    if not questions:
        return
    finished = SpotCheck.objects.filter(one_of("response_id", {one for one, _ in questions}), done=True, void=False)
    rows = list(finished.values_list("id", "response_id", "candidacy__identity"))
    judges = Identity.objects.in_bulk({judge for *_, judge in rows})
    reopen(
        [
            check
            for check, response, judge in rows
            if any((response, dimension.question_digest) in questions for dimension in judges[judge].dimensions)
        ]
    )


def reopen(check_ids: Collection[int]) -> None:
    """Owe these checks from now. They are closed and weighed again when their cells next are."""
    if check_ids:
        hold(Lock.LEDGER)  # Their cells may not be locked, so all that change a finished check take turns under it.
        SpotCheck.objects.filter(one_of("id", check_ids)).update(done=False, reopened_at=timezone.now())
