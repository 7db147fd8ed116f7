"""Noticing a file that was imported before under another reading, since its rows would then count twice."""

from judgecert.uploads.models import Upload
from judgecert.uploads.outcomes import Outcome
from judges.models import Import


def key_for(upload: Upload) -> str:
    """Give the key of an upload's imports. It ends in the file's digest, which so outlives the upload."""
    return f"upload-{upload.pk}{_ending(upload)}"


def mark_repeats(outcome: Outcome, upload: Upload) -> None:
    """Point each cell's new calls to an import of the same file whose calls they do not match."""
    standing = Import.objects.filter(kind=Import.Kind.CALLS, key__endswith=_ending(upload), withdrawal=None)
    for part in (part for part in outcome.parts if part.kind == "calls" and part.counts["new"]):
        earlier = list(standing.filter(cell__name=part.cell).order_by("id"))
        if part.counts["duplicate"] < sum(one.counts["new"] for one in earlier):
            part.repeats = earlier[-1].pk


def _ending(upload: Upload) -> str:
    return f"-{upload.digest[:32]}"
