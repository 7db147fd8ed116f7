"""Keeping an uploaded file until it is imported, discarded or a day old."""

import hashlib
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from core import jobs
from core.errors import NotFound
from core.models import User
from judgecert.uploads.models import LIFETIME, Chunk, Stage, Upload

EXPIRE = "expire_upload"
CHUNK_BYTES = 2**20
NAME_BYTES = 100


class Paths(NamedTuple):
    file: Path
    joined: Path | None


def keep(file: "File[Any]", owner: User, *, into: str = "") -> Upload:
    """Store a file, for the cell `into` if that is known.

    If its owner has not finished with the very same one, return that upload instead.
    """
    digest = hashlib.sha256()
    for piece in file.chunks():
        digest.update(piece)
    discard(Upload.objects.filter(created_at__lte=timezone.now() - LIFETIME))
    with transaction.atomic():
        upload, created = Upload.objects.exclude(stage=Stage.DONE).get_or_create(
            owner=owner, digest=digest.hexdigest(), defaults={"name": _name_of(file), "size": file.size}
        )
        if created:
            _write(upload, file, joined=False)
            jobs.schedule(EXPIRE, [upload.pk])
        if into:
            Upload.objects.filter(pk=upload.pk).exclude(into=into).update(into=into, choices={})
    return upload


@transaction.atomic
def keep_joined(upload: Upload, file: "File[Any] | None") -> None:
    """Replace the upload's second file, or with None remove it."""
    upload.chunks.filter(joined=True).delete()
    if file:
        _write(upload, file, joined=True)
    upload.joined_name = _name_of(file) if file else ""
    upload.size = upload.chunks.aggregate(size=Sum(Length("content"), default=0))["size"]
    upload.save(update_fields=["joined_name", "size"])


def uploads_of(owner: User) -> QuerySet[Upload]:
    return Upload.objects.filter(owner=owner, created_at__gt=timezone.now() - LIFETIME)


def find_upload(id: int, owner: User) -> Upload:
    if upload := uploads_of(owner).filter(pk=id).first():
        return upload
    raise NotFound(
        "unknown_upload",
        "You have no such upload. One is kept for a day, unless it is discarded or responses are erased. "
        "What it imported stays, and uploading the file again adds nothing twice.",
    )


@contextmanager
def opened(upload: Upload) -> Iterator[Paths]:
    """Copy the upload's files to disk, under their own names, for as long as they are read."""
    second = _on_disk(upload.joined_name, _read(upload, joined=True)) if upload.joined_name else nullcontext()
    with _on_disk(upload.name, _read(upload, joined=False)) as file, second as joined:
        yield Paths(file, joined)


@contextmanager
def copied(file: "File[Any]", joined: "File[Any] | None") -> Iterator[Paths]:
    """Do the same for files that are read within their own request, and never kept."""
    second = _on_disk(_name_of(joined), joined.chunks()) if joined else nullcontext()
    with _on_disk(_name_of(file), file.chunks()) as path, second as joined_path:
        yield Paths(path, joined_path)


def discard(uploads: QuerySet[Upload]) -> int:
    """Delete uploads whole, and return how many there were. A job that is at work on one stops at its next batch."""
    return uploads.delete()[1].get(Upload._meta.label, 0)


def expire(upload_id: int) -> datetime | None:
    """The job that deletes an upload when its time is up."""
    upload = Upload.objects.filter(pk=upload_id)
    if (found := upload.first()) and found.expires_at > timezone.now():
        return found.expires_at
    discard(upload)
    return None


def _write(upload: Upload, file: "File[Any]", *, joined: bool) -> None:
    file.seek(0)
    while piece := file.read(CHUNK_BYTES):
        Chunk.objects.create(upload=upload, joined=joined, content=piece)


def _read(upload: Upload, *, joined: bool) -> Iterator[bytes]:
    """Read a file one query a chunk, since a driver would hold a whole result in memory."""
    for id in upload.chunks.filter(joined=joined).order_by("id").values_list("id", flat=True):
        yield from map(bytes, upload.chunks.filter(pk=id).values_list("content", flat=True))


@contextmanager
def _on_disk(name: str, pieces: Iterable[bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as copy:
            copy.writelines(pieces)
        yield path


def _name_of(file: "File[Any]") -> str:
    """Return a name that any file system takes. Its end is kept, since that says what kind of file it is."""
    name = re.sub(r"[/\\\x00-\x1f]", "", file.name or "")
    return name.encode(errors="ignore")[-NAME_BYTES:].decode(errors="ignore").lstrip(". ") or "upload"
