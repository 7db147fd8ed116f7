"""Importing in one request, for scripts that post a file together with its cell and options."""

from typing import Any, Literal

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render

from certification.imports.options import LabelOptions
from core.errors import Refusal
from core.models import User
from core.validation import Strict, validated
from judgecert.uploads.plans import Calls, Labels, Plan, Source
from judgecert.uploads.running import Run
from judgecert.uploads.storage import copied
from judgecert.web.base import filled
from judges.importers.columns import parse_maps
from judges.importers.importing import WouldRevoke


class Order(Strict):
    kind: Literal["calls", "labels", "preview"] = "calls"
    reviewer: str = ""
    attest: bool = False
    dry_run: bool = False
    agreed: str = ""  # The cell and the loss that the sender was asked about.


def import_directly(request: HttpRequest, user: User) -> HttpResponseBase:
    context: dict[str, Any]
    try:
        context, status = _run(request, user), 200
    except WouldRevoke as question:
        context, status = {"question": question.cause, "answer": f"{request.POST['cell']} {question.loss}"}, 200
    except Refusal as refusal:
        context, status = {"error": refusal.cause}, refusal.status
    return render(request, "upload/direct.html", context, status=status)


def _run(request: HttpRequest, user: User) -> dict[str, Any]:
    order = validated(Order, filled(request.POST, *Order.model_fields))
    plan = _plan(request, order, user)
    if "file" not in request.FILES:
        raise Refusal("no_file", "Choose a file.")
    with copied(request.FILES.getlist("file")[0], next(iter(request.FILES.getlist("join")), None)) as paths:
        run = Run(plan, paths, user)
        if order.dry_run and not plan.preview:
            return {"outcome": run.rehearse(), "dry_run": True}
        return {"outcome": run.carry_out(agrees=lambda cell, loss: f"{cell} {loss}" == order.agreed)}


def _plan(request: HttpRequest, order: Order, user: User) -> Plan:
    source = validated(Source, filled(request.POST, *Source.model_fields))
    maps = parse_maps(filter(str.strip, request.POST.get("maps", "").splitlines()))
    calls = validated(Calls, {**filled(request.POST, *Calls.model_fields), "maps": maps})
    if order.kind == "labels":
        options = LabelOptions(maps=maps, reviewer=order.reviewer or user.name, attested=order.attest)
        return Plan(source=source, labels=[Labels(cell=calls.cell, options=options)])
    return Plan(source=source, preview=calls) if order.kind == "preview" else Plan(source=source, calls=[calls])
