"""The page on which a file is chosen."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from core import limits
from core.accounts.roles import Role
from core.models import User
from judgecert.uploads.storage import keep, uploads_of
from judgecert.web.base import FORM, page
from judgecert.web.uploading.direct import import_directly


class FileForm(forms.Form):
    file = forms.FileField(
        error_messages={"required": "Choose a file.", "empty": "That file is empty."},
        widget=forms.FileInput(attrs={"data-most-bytes": limits.BODY_BYTES}),
    )
    into = forms.CharField(required=False, max_length=259, widget=forms.HiddenInput)  # The cell whose page led here.


@page(Role.OPERATOR, methods=FORM)
def upload(request: HttpRequest, user: User) -> HttpResponseBase:
    if "cell" in request.POST:
        return import_directly(request, user)
    context: dict[str, Any] = {"recent": uploads_of(user).order_by("-id").only("name", "stage", "created_at")}
    if request.method != "POST":
        form = FileForm(initial={"into": request.GET.get("cell")})
        return render(request, "upload/start.html", context | {"form": form})
    form = FileForm(request.POST, request.FILES)
    if not form.is_valid():
        return render(request, "upload/start.html", context | {"form": form}, status=400)
    return redirect(keep(form.cleaned_data["file"], user, into=form.cleaned_data["into"]))
