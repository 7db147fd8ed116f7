"""An auditor's pages. They change nothing."""

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from pydantic import Field

from certification.models import Certificate
from core.accounts.roles import READERS, Role
from core.errors import NotFound
from core.models import User
from core.validation import Moment, Slug, Strict, validated
from grants.cut_overs import outlook_for
from grants.models import Grant
from judgecert.audit.exports import ExportRequest
from judgecert.audit.history import SENTENCES, grants_as_of, in_words
from judgecert.web.base import filled, page
from judgecert.web.bridges import bridge_figures

PAGE = 100


class Browsing(ExportRequest):
    kind: Slug | None = None
    before: int = Field(2**62, ge=0, le=2**62)


@page(Role.AUDITOR)
def history(request: HttpRequest, user: User) -> HttpResponse:
    query = validated(Browsing, filled(request.GET, "cell", "since", "until", "kind", "before"))
    entries = query.selection.entries().filter(seq__lt=query.before).order_by("-seq")
    # Labels outnumber everything else, so they are shown only when asked for.
    entries = (
        entries.filter(kind=query.kind) if query.kind else entries.exclude(kind__in=["label.given", "label.outvoted"])
    )
    rows = [in_words(entry) for entry in entries[:PAGE]]
    older = rows[-1]["entry"].seq if len(rows) == PAGE else None
    return render(request, "audit/history.html", {"rows": rows, "older": older, "kinds": sorted(SENTENCES)})


@page(Role.AUDITOR)
def download(request: HttpRequest, user: User) -> StreamingHttpResponse:
    return validated(ExportRequest, filled(request.GET, *ExportRequest.model_fields)).download()


class AsOf(Strict):
    at: Moment = Field(default_factory=timezone.now)


@page(Role.AUDITOR)
def as_of(request: HttpRequest, user: User) -> HttpResponse:
    at = validated(AsOf, filled(request.GET, "at")).at
    return render(request, "audit/as_of.html", {"at": at, "held": grants_as_of(at)})


@page(*READERS)
def certificate(request: HttpRequest, user: User, id: int) -> HttpResponse:
    found = Certificate.objects.filter(pk=id).select_related("candidacy").first()
    if found is None:
        raise NotFound("unknown_certificate", f"There is no certificate {id}.")
    stands, bridge = found.candidacy.certificate_id == found.pk, found.document.get("bridge")
    context = {
        "id": id,
        "it": found.document,
        "stands": stands,
        "outlook": outlook_for(found.candidacy) if stands and found.candidacy.staged else None,
        "bridge": bridge and bridge_figures(found.candidacy.method, bridge, list(found.document["bounds"])),
        "grant": Grant.objects.filter(certificate=found).first(),
    }
    return render(request, "audit/certificate.html", context)
