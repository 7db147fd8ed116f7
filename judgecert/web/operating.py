"""An operator's pages: applying a contract, and uploading calls, labels or a new model's scores."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_args

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from certification.analysis.preview import preview_table
from certification.review.importing import import_labels
from core import limits
from core.accounts.roles import Role
from core.accounts.users import find_user
from core.canonical import compact, sha256
from core.encodings import decode
from core.errors import Conflict, Refusal
from core.models import User
from core.prose import count
from core.validation import CellName, Name, Sha256, Strict, validated
from grants.contracts import ContractResult, apply
from judgecert.web.base import FORM, filled, form_page, page
from judges.calls.schema import Mode
from judges.cells import find_cell
from judges.contracts.drafts import with_pass_mark
from judges.contracts.reading import read_contract
from judges.importers.columns import parse_maps
from judges.importers.importing import WouldRevoke, import_calls
from judges.importers.mapping import Options
from judges.importers.spellings import Decimal, Order
from judges.importers.tables import Table
from judges.models import Cell

MOST_COSTS_TOLD = 10


class AdvisedMark(Strict):
    cell: CellName
    dimension: Name
    mark: float


@page(Role.OPERATOR, methods=FORM)
def contract(request: HttpRequest, user: User) -> HttpResponseBase:
    context: dict[str, Any] = {"text": request.POST.get("text", "")}
    if request.method != "POST" and "mark" in request.GET:
        advised = validated(AdvisedMark, filled(request.GET, *AdvisedMark.model_fields))
        context.update(text=with_pass_mark(find_cell(advised.cell), advised.dimension, advised.mark), advised=advised)

    def submit() -> HttpResponseBase | None:
        if "file" in request.FILES:
            context["text"] = decode(request.FILES.getlist("file")[0].read(limits.CONTRACT_BYTES + 1))
        parsed = read_contract(context["text"].replace("\r\n", "\n"))
        with transaction.atomic():
            result = apply(parsed, actor=user.name, dry_run="apply" not in request.POST)
            context.update(result=result, effect=_effect(result))
            if result.dry_run:
                return None
            if request.POST.get("effect") != context["effect"]:
                raise Conflict(
                    "effect_changed", "Nothing was applied: the effect is no longer what you saw. Read it again."
                )
        messages.success(
            request, f"Applied {count(len(result.changes), 'change')}; {count(len(result.revoked), 'grant')} revoked."
        )
        for cost in result.costs[:MOST_COSTS_TOLD]:
            needs = f" It needs {'; '.join(cost.next_steps)}." if cost.needs else ""
            messages.warning(request, f"{cost.cell} has lost {cost.lost}.{needs}")
        if (untold := len(result.costs) - MOST_COSTS_TOLD) > 0:
            messages.warning(request, f"The change also cost {count(untold, 'more cell')} what was shown.")
        return redirect("overview")

    return form_page(request, "operate/contract.html", context, submit)


def _effect(result: ContractResult) -> str:
    """Digest what the operator agrees to. It holds each kind of loss but not its size, which traffic moves."""
    kinds = [
        cost.model_dump() | {"soak_calls": cost.soak_calls > 0, "labels": cost.labels > 0} for cost in result.costs
    ]
    return sha256(result.model_dump_json(include={"changes"}) + compact(kinds))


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
        reviewer = find_user(form.reviewer or user.name)
        labels = import_labels(
            table, cell, reviewer=reviewer, maps=maps, actor=user.name, attested=form.attest, dry_run=form.dry_run
        )
        return {"result": labels}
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
