"""An operator's page for uploading calls, labels or a new model's scores."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_args

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from certification.analysis.preview import preview_table
from certification.imports.labels import import_labels
from certification.imports.options import LabelOptions
from core.accounts.roles import Role
from core.errors import Refusal
from core.models import User
from core.validation import CellName, Name, Sha256, Strict, validated
from judgecert.web.base import FORM, filled, form_page, page
from judges.calls.schema import Mode
from judges.cells import find_cell
from judges.importers.columns import parse_maps
from judges.importers.importing import WouldRevoke, import_calls
from judges.importers.mapping import Options
from judges.importers.spellings import Decimal, Order
from judges.importers.tables import Table
from judges.models import Cell


class Upload(Strict):
    cell: CellName
    kind: Literal["calls", "labels", "preview"] = "calls"
    model: Name | None = None
    mode: Mode | None = None
    fingerprint: Sha256 | None = None
    reviewer: str = ""
    maps: str = ""
    url: str | None = None
    join_on: str | None = None
    dates: Order | None = None
    decimal: Decimal | None = None
    encoding: Name | None = None
    sheet: Name | None = None
    attest: bool = False
    dry_run: bool = False
    agreed: str = ""  # The cell and the loss that the operator was asked about.


@page(Role.OPERATOR, methods=FORM)
def upload(request: HttpRequest, user: User) -> HttpResponseBase:
    typed = request.POST or request.GET
    context: dict[str, Any] = {"cells": Cell.objects.order_by("name").values_list("name", flat=True), "typed": typed}
    context |= {"modes": get_args(Mode), "orders": get_args(Order), "decimals": get_args(Decimal)}

    def submit() -> None:
        form = validated(Upload, filled(request.POST, *Upload.model_fields))
        with _saved(request, "file") as path, _saved(request, "join") as joined:
            if path is None:
                raise Refusal("no_file", "Choose a file.")
            table = Table(path, form.encoding, form.sheet)
            context.update(_take(table, Table(joined) if joined else None, form, user), form=form)

    return form_page(request, "operate/upload.html", context, submit)


def _take(table: Table, join: Table | None, form: Upload, user: User) -> dict[str, Any]:
    cell, maps = find_cell(form.cell), parse_maps(filter(str.strip, form.maps.splitlines()))
    if form.kind == "preview":
        model = form.model or "(not named)"
        result = preview_table(table, cell, model=model, maps=maps, actor=user.name, viewer=user)
        return {"preview": result, "policy": cell.terms.policy}
    if form.kind == "labels":
        said = LabelOptions(maps=maps, reviewer=form.reviewer or user.name, attested=form.attest)
        return {"result": import_labels(table, cell, said, actor=user.name, dry_run=form.dry_run)}
    options = Options(
        form.model, form.mode, form.fingerprint, maps, form.dates, form.decimal, join, form.join_on, form.url
    )

    def answer_to(question: WouldRevoke) -> str:
        return f"{cell.name} {question.loss}"

    try:
        imported = import_calls(
            table, cell, options, actor=user.name, dry_run=form.dry_run, agrees=lambda q: answer_to(q) == form.agreed
        )
    except WouldRevoke as question:
        return {"question": question.detail, "answer": answer_to(question)}
    return {"result": imported}


@contextmanager
def _saved(request: HttpRequest, field: str) -> Iterator[Path | None]:
    if field not in request.FILES:
        yield None
        return
    file = request.FILES.getlist(field)[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(file.name or "upload").name[-100:])
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        yield path
