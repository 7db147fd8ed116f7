"""Moving an upload from stage to stage. The operator asks, and a job does the work, however long it takes."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from core import jobs
from core.accounts.access import require
from core.accounts.roles import Role
from core.errors import Refusal
from judgecert.uploads.memory import remember
from judgecert.uploads.models import ADVANCE, WORKING, Stage, Upload
from judgecert.uploads.outcomes import Outcome
from judgecert.uploads.plans import Plan
from judgecert.uploads.repeats import key_for, mark_repeats
from judgecert.uploads.running import Run
from judgecert.uploads.storage import opened
from judges.importers.importing import WouldRevoke
from judges.models import Cell

MOST_STARTS = 5  # A file that kills its worker must not do so for a whole day.
CHANGED = "Nothing was imported, because the effect is no longer what you saw. Read it again."
KEEPS_FAILING = (
    "The work on this file was cut short again and again. The server's log says why. "
    "Any rows that were stored are kept, and trying again adds nothing twice."
)


class Overtaken(Exception):
    """The upload was discarded, or moved on, while a job was at work on it."""


def save_choices(upload: Upload, choices: dict[str, Any]) -> None:
    _unmoved(upload).filter(stage=Stage.CHOOSING).update(choices=choices, trouble="")


def check(upload: Upload, plan: Plan) -> bool:
    """Have the plan rehearsed. A preview stores no row, so it is run at once."""
    return _move(upload, Stage.IMPORTING if plan.preview else Stage.CHECKING, plan=plan.model_dump(), outcome=None)


def agree(upload: Upload) -> bool:
    return upload.stage == Stage.CHECKED and _move(upload, Stage.RECHECKING)


def reconsider(upload: Upload) -> bool:
    return upload.stage in (Stage.CHECKING, Stage.CHECKED) and _move(upload, Stage.CHOOSING)


def advance(upload_id: int) -> None:
    """The job. It starts its stage from the top, which the importers make safe, so it survives any restart."""
    while upload := Upload.objects.filter(pk=upload_id, stage__in=WORKING).first():
        if upload.starts >= MOST_STARTS:
            _hand_back(upload, KEEPS_FAILING)
            continue
        _unmoved(upload).update(starts=F("starts") + 1)
        try:
            with suppress(Overtaken), opened(upload) as paths:
                require(upload.owner, [Role.OPERATOR])
                _work(upload, Run(Plan.model_validate(upload.plan), paths, upload.owner, partial(_report, upload)))
        except WouldRevoke as question:
            _move(upload, Stage.CHECKING, trouble=f"The import stopped to ask. {question.cause}")
        except Refusal as refusal:
            _hand_back(upload, refusal.cause)


def _work(upload: Upload, run: Run) -> None:
    seen = Outcome.model_validate(upload.outcome or {})
    if upload.stage == Stage.IMPORTING:
        _import(upload, run, seen)
        return
    foreseen = run.rehearse()
    mark_repeats(foreseen, upload)
    if upload.stage == Stage.CHECKING:
        _move(upload, Stage.CHECKED, outcome=foreseen.model_dump(mode="json"), trouble=upload.trouble)
    elif foreseen.effect != seen.effect:
        _move(upload, Stage.CHECKED, outcome=foreseen.model_dump(mode="json"), trouble=CHANGED)
    else:
        _move(upload, Stage.IMPORTING)


def _import(upload: Upload, run: Run, seen: Outcome) -> None:
    agreed = {(part.cell, part.loss) for part in seen.parts}
    outcome = run.carry_out(agrees=lambda cell, loss: (cell, loss) in agreed, key=key_for(upload))
    with transaction.atomic():
        if _move(upload, Stage.DONE, outcome=outcome.model_dump(mode="json")):
            upload.chunks.all().delete()
            if run.plan.memo:
                remember(run.plan.memo)


def _hand_back(upload: Upload, trouble: str) -> None:
    """Return to the reading. If the import has made its cell by now, the next try goes into that and makes no other."""
    plan = Plan.model_validate(upload.plan)
    made = upload.stage == Stage.IMPORTING and plan.contract and Cell.objects.filter(name__in=plan.cells).exists()
    _move(upload, Stage.CHOOSING, trouble=trouble, choices=plan.memo.answers if made and plan.memo else upload.choices)


def _report(upload: Upload, share: float) -> None:
    if not _unmoved(upload).update(progress=share):
        raise Overtaken
    jobs.take_turns(ADVANCE, upload.pk)


@transaction.atomic
def _move(upload: Upload, stage: Stage, *, trouble: str = "", **fields: Any) -> bool:
    """Move the upload on, unless something else has since it was read."""
    moved = _unmoved(upload).update(stage=stage, turn=F("turn") + 1, starts=0, progress=0, trouble=trouble, **fields)
    if moved and stage in WORKING and upload.stage not in WORKING:
        jobs.schedule(ADVANCE, [upload.pk])
    return bool(moved)


def _unmoved(upload: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload.pk, turn=upload.turn)
