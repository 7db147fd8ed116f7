"""The list of imports, and the page that withdraws one."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from certification.imports.listing import imports, record_of
from certification.imports.withdrawal import effects_of, find_import, withdraw_import
from core import limits
from core.accounts.access import require
from core.accounts.roles import READERS, Role
from core.errors import Conflict
from core.models import User
from judgecert.web.base import FORM, page
from judges.cells import find_cell

PAGE = 50


@page(*READERS)
def import_list(request: HttpRequest, user: User) -> HttpResponse:
    cell = find_cell(name) if (name := request.GET.get("cell")) else None
    shown = Paginator(imports(cell), PAGE).get_page(request.GET.get("page"))
    return render(request, "operate/imports.html", {"cell": cell, "page": shown, "records": map(record_of, shown)})


class WithdrawalForm(forms.Form):
    note = forms.CharField(required=False, max_length=limits.NOTE_CHARACTERS)
    confirmation = forms.CharField()
    cuts_agreed = forms.BooleanField(required=False)


@page(*READERS, methods=FORM)
def one_import(request: HttpRequest, user: User, id: int) -> HttpResponseBase:
    form, error = WithdrawalForm(request.POST or None), ""
    if request.method == "POST":
        require(user, [Role.OPERATOR])
        if not (error := _withdraw(form, id, user)):
            messages.success(request, f"Import {id} is withdrawn. The same rows can be imported again.")
            return redirect("import", id)
    stored = find_import(id)
    context = {"it": record_of(stored), "effects": None if stored.withdrawal else effects_of(stored), "form": form}
    return render(request, "operate/import.html", context | {"error": error}, status=409 if error else 200)


def _withdraw(form: WithdrawalForm, import_id: int, user: User) -> str:
    """Withdraw the import, or say why not. The page then shows the effects as they are now."""
    if not form.is_valid():
        return " ".join(f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items())
    said = form.cleaned_data
    if effects_of(find_import(import_id)).cuts and not said["cuts_agreed"]:
        return "Nothing was withdrawn. It would cut a cell: read what is lost, and tick the box to agree."
    try:
        withdraw_import(import_id, actor=user.name, note=said["note"], confirmation=said["confirmation"])
    except Conflict:
        return "Nothing was withdrawn: what it would do has changed since you opened this page. Read it again."
    return ""
