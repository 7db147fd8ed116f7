"""An upload's one address, which shows whatever stage it has reached."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRefresh

from certification.lifecycle.status import statuses
from core.accounts.roles import Role
from core.errors import NotFound
from core.models import User
from judgecert.uploads import stages
from judgecert.uploads.models import WORKING, Stage, Upload
from judgecert.uploads.outcomes import Outcome
from judgecert.uploads.plans import Plan
from judgecert.uploads.storage import discard, find_upload
from judgecert.web.base import FORM, page
from judgecert.web.uploading.choosing import choose
from judgecert.web.uploading.showing import show
from judges.cells import cells

OUT_OF_DATE = "That page was out of date, so nothing on it was done. This is where the upload stands."


class ActionForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("import", "reconsider", "restart", "discard")])
    turn = forms.IntegerField()  # Of the upload, when the page was drawn.


@page(Role.OPERATOR, methods=FORM)
def uploaded(request: HttpRequest, user: User, id: int) -> HttpResponseBase:
    upload = find_upload(id, user)
    if (form := ActionForm(request.POST)).is_valid():
        return _act(request, upload, **form.cleaned_data)
    if "check" in request.POST and stages.reconsider(upload):  # From Back or another tab. The latest word stands.
        upload.refresh_from_db()
    if upload.stage == Stage.CHOOSING:
        return choose(request, upload)
    if "HX-Request" in request.headers and (request.method == "POST" or upload.stage not in WORKING):
        return HttpResponseClientRefresh()
    if request.method == "POST":
        messages.warning(request, OUT_OF_DATE)
        return redirect(upload)
    plan = Plan.model_validate(upload.plan)
    if upload.stage in WORKING:
        return show(request, upload, "upload/working.html", {"plan": plan})
    context = {"plan": plan, "outcome": Outcome.model_validate(upload.outcome)}
    if upload.stage == Stage.CHECKED:
        return show(request, upload, "upload/checked.html", context)
    standing = statuses(list(cells().filter(name__in=plan.cells).order_by("id")))
    return show(request, upload, "upload/done.html", context | {"statuses": standing})


@page(Role.OPERATOR)
def drafted_contract(request: HttpRequest, user: User, id: int) -> HttpResponseBase:
    if not (text := Plan.model_validate(find_upload(id, user).plan or {}).contract):
        raise NotFound("no_contract", "This upload has drafted no contract.")
    saved_as = {"Content-Disposition": 'attachment; filename="contract.yaml"'}
    return HttpResponse(text, content_type="application/yaml; charset=utf-8", headers=saved_as)


def _act(request: HttpRequest, upload: Upload, *, action: str, turn: int) -> HttpResponseBase:
    if action == "discard" and upload.stage == Stage.DONE:
        messages.warning(request, "That came too late: the file is imported. You can still withdraw it, below.")
        return redirect(upload)
    if action == "discard":
        discard(Upload.objects.filter(pk=upload.pk))
        kept = " The rows that were stored by then stay, until you withdraw them." * (upload.stage == Stage.IMPORTING)
        messages.success(request, f"Discarded {upload.name}.{kept}")
        return redirect("upload")
    if action == "reconsider":
        stages.reconsider(upload)
    elif action == "restart":
        stages.save_choices(upload, {"recalled": False})
    elif turn == upload.turn:
        stages.agree(upload)
    elif upload.stage in (Stage.CHOOSING, Stage.CHECKING, Stage.CHECKED):
        messages.warning(request, OUT_OF_DATE)
    return redirect(upload)
