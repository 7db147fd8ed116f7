"""The list of imports, and the page that withdraws one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from certification.imports.listing import imports, record_of
from certification.imports.withdrawal import effects_of, find_import, withdraw_import
from core.accounts.access import require
from core.accounts.roles import READERS, Role
from core.errors import Conflict
from core.models import User
from core.prose import count
from judgecert.web.base import FORM, page
from judgecert.web.changes import about_cells
from judgecert.web.forms import ActForm, Answers, note_field
from judges.cells import find_cell

PAGE = 50


@page(*READERS)
def import_list(request: HttpRequest, user: User) -> HttpResponse:
    cell = find_cell(name) if (name := request.GET.get("cell")) else None
    shown = Paginator(imports(cell), PAGE).get_page(request.GET.get("page"))
    return render(request, "operate/imports.html", {"cell": cell, "page": shown, "records": map(record_of, shown)})


class WithdrawalForm(ActForm):
    confirmation = forms.CharField(widget=forms.HiddenInput)
    note = note_field("Why, for the history")
    cuts_agreed = forms.BooleanField(required=False)


@page(*READERS, methods=FORM)
def one_import(request: HttpRequest, user: User, id: int) -> HttpResponse:
    if request.method == "POST":
        require(user, [Role.OPERATOR])
    stored = find_import(id)
    context: dict[str, Any] = {"it": record_of(stored)}
    if stored.withdrawal and request.method == "POST":
        return WithdrawalForm(request).too_late(
            f"{stored.withdrawal['by']} has already withdrawn it.", back=request.path
        )
    if stored.withdrawal or not user.holds(Role.OPERATOR):
        return render(request, "operate/import.html", context)
    effects = effects_of(stored)
    form = WithdrawalForm(
        request,
        about=about_cells(cut.cell for cut in effects.cuts),
        facts={"Cells to be cut": len(effects.cuts), "Labels at stake": sum(cut.labels for cut in effects.cuts)},
        initial={"confirmation": effects.confirmation},
    )

    def act(said: Answers) -> HttpResponse:
        if effects.cuts and not said["cuts_agreed"]:
            raise Conflict("confirmation_needed", "It would cut a cell: read what is lost, and tick the box to agree.")
        withdraw_import(id, actor=user.name, note=said["note"], confirmation=said["confirmation"])
        messages.success(request, f"Import {id} is withdrawn. The same rows can be imported again.")
        for cut in effects.cuts:
            revoked = " Its certificate is withdrawn, and any grant revoked." * cut.certified
            messages.warning(request, f"{cut.cell} is cut, and has lost {count(cut.labels, 'label')}.{revoked}")
        return redirect("import", id)

    return form.attempt(act) or form.page("operate/import.html", context | {"effects": effects})
