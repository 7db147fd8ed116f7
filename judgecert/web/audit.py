"""An auditor's pages. They change nothing."""

from dataclasses import replace

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from pydantic import Field

from certification.models import Certificate
from core.accounts.roles import READERS, Role
from core.errors import NotFound, Refusal
from core.models import User
from core.sql import one_of
from core.validation import Moment, Slug, Strict, validated
from grants.cut_overs import outlook_for
from grants.models import Grant
from judgecert.audit.exports import ExportRequest
from judgecert.audit.history import SENTENCES, grants_as_of, in_words
from judgecert.web.base import filled, page
from judgecert.web.bridges import bridge_figures
from judges.models import Cell

PAGE = 100


class Browsing(ExportRequest):
    kind: Slug | None = None
    before: int = Field(2**62, ge=0, le=2**62)


@page(Role.AUDITOR)
def history(request: HttpRequest, user: User) -> HttpResponse:
    query, names = validated(Browsing, filled(request.GET, "since", "until", "kind", "before")), _cells_named(request)
    selection = replace(query.selection, cell=names[0] if names and len(names) == 1 else None)
    entries = selection.entries().filter(seq__lt=query.before).order_by("-seq")
    if names is not None and not selection.cell:
        entries = entries.filter(one_of("subject", {*names, *(name.rpartition("/")[2] for name in names)}))
    # Labels outnumber everything else, so they are shown only when asked for.
    entries = (
        entries.filter(kind=query.kind) if query.kind else entries.exclude(kind__in=["label.given", "label.outvoted"])
    )
    rows = [in_words(entry) for entry in entries[:PAGE]]
    older = rows[-1]["entry"].seq if len(rows) == PAGE else None
    kinds = sorted({kind.partition("/")[0] for kind in SENTENCES})
    return render(request, "audit/history.html", {"rows": rows, "older": older, "kinds": kinds, "names": names})


def _cells_named(request: HttpRequest) -> list[str] | None:
    """Find the cell of exactly that name, or else those whose names hold each of its words. None is every cell."""
    if not (words := request.GET.get("cell", "").lower().split()):
        return None
    found = [name for name in Cell.objects.values_list("name", flat=True) if all(word in name for word in words)]
    return words if len(words) == 1 and words[0] in found else found


@page(Role.AUDITOR)
def download(request: HttpRequest, user: User) -> StreamingHttpResponse:
    fields, names = filled(request.GET, *ExportRequest.model_fields), _cells_named(request)
    if names and len(names) > 1:
        detail = f"That matches {len(names):,} cells, and a download covers one or all. Give more of the name, or none."
        raise Refusal("several_cells", detail)
    return validated(ExportRequest, fields | {"cell": names[0]} if names else fields).download()


class AsOf(Strict):
    at: Moment = Field(default_factory=timezone.now)


@page(Role.AUDITOR)
def as_of(request: HttpRequest, user: User) -> HttpResponse:
    at = validated(AsOf, filled(request.GET, "at")).at
    return render(request, "audit/as_of.html", {"at": at, "held": grants_as_of(at)})


@page(*READERS)
def certificate(request: HttpRequest, user: User, id: int) -> HttpResponse:
    found = Certificate.objects.filter(pk=id).select_related("candidacy__identity").first()
    if found is None:
        raise NotFound("unknown_certificate", f"There is no certificate {id}.")
    stands, bridge = found.candidacy.certificate_id == found.pk, found.document.get("bridge")
    context = {
        "id": id,
        "it": found.document,
        "dimensions": found.candidacy.identity.dimensions,
        "stands": stands,
        "outlook": outlook_for(found.candidacy) if stands and found.candidacy.staged else None,
        "bridge": bridge and bridge_figures(found.candidacy.method, bridge, list(found.document["bounds"])),
        "grant": Grant.objects.filter(certificate=found).first(),
    }
    return render(request, "audit/certificate.html", context)
