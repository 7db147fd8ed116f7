"""The contract that is in force, and the key that signs exports."""

import json

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.accounts.roles import READERS
from core.errors import Refusal
from core.ledger.rotation import current_signer
from core.models import User
from judgecert.web.base import page
from judges.cells import find_cell
from judges.contracts.writing import applied_contract, as_yaml
from judges.models import Cell

MOST_CELLS_SHOWN = 100
MOST_CELLS_AS_YAML = 1_000  # Writing more would take seconds.


def applied_text(cell: Cell | None) -> str | None:
    """Write the contract for a page: "" if nothing has been applied, and None if it is too long for one."""
    if cell is None and Cell.objects.count() > MOST_CELLS_SHOWN:
        return None
    document = applied_contract(cell)
    return as_yaml(document) if any(document.values()) else ""


@page(*READERS)
def show(request: HttpRequest, user: User) -> HttpResponse:
    cell = _chosen(request)
    try:
        key = {"public_key": current_signer().public_key}
    except Refusal as refusal:
        key = {"key_fault": refusal.detail}
    return render(request, "operate/applied.html", {"cell": cell, "text": applied_text(cell), **key})


@page(*READERS)
def download(request: HttpRequest, user: User) -> HttpResponse:
    document = applied_contract(_chosen(request))
    kind = "yaml" if len(document["cells"]) <= MOST_CELLS_AS_YAML else "json"
    text = as_yaml(document) if kind == "yaml" else json.dumps(document, indent=2)
    headers = {"Content-Disposition": f'attachment; filename="contract.{kind}"'}
    return HttpResponse(text, content_type=f"application/{kind}; charset=utf-8", headers=headers)


def _chosen(request: HttpRequest) -> Cell | None:
    return find_cell(name) if (name := request.GET.get("cell")) else None
