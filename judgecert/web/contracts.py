"""The page on which an operator sees what a contract would do, then applies or stages it."""

from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from core import limits
from core.accounts.roles import Role
from core.canonical import compact, sha256
from core.encodings import decode
from core.errors import Conflict
from core.models import User
from core.prose import count
from core.validation import CellName, Name, Strict, validated
from grants.contracts import ContractResult, apply, stage
from grants.cut_overs import contract_to_cut_over
from grants.estimates import SUPPOSING
from judgecert.web.base import FORM, filled, form_page, page
from judges.cells import find_cell
from judges.contracts.applying import lock_for
from judges.contracts.drafts import with_pass_mark
from judges.contracts.reading import read_contract

MOST_TOLD = 10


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
        if "successor_of" in request.POST:
            context.update(text=contract_to_cut_over(find_cell(request.POST["successor_of"])), drafted=True)
        elif "file" in request.FILES:
            context["text"] = decode(request.FILES.getlist("file")[0].read(limits.CONTRACT_BYTES + 1))
        parsed = read_contract(context["text"].replace("\r\n", "\n"))
        if "apply" not in request.POST and "stage" not in request.POST:
            _show(context, apply(parsed, actor=user.name, dry_run=True))
            return None
        staging = "stage" in request.POST
        with transaction.atomic():
            lock_for(parsed)  # A dry run's own locks end with its rollback.
            result = apply(parsed, actor=user.name, dry_run=staging)
            if as_seen := request.POST.get("effect") == _effect(result):
                result = stage(parsed, actor=user.name) if staging else result
            transaction.set_rollback(not as_seen)
        if not as_seen:
            _show(context, apply(parsed, actor=user.name, dry_run=True))
            detail = f"Nothing was {'staged' if staging else 'applied'}: the effect is no longer what you saw."
            raise Conflict("effect_changed", f"{detail} Read it again.")
        (_tell_staged if staging else _tell_applied)(request, result)
        cells = [one.cell for one in result.staged] or result.cut_over
        return redirect(find_cell(cells[0]) if len(cells) == 1 else "overview")

    return form_page(request, "operate/contract.html", context, submit)


def _show(context: dict[str, Any], result: ContractResult) -> None:
    context.update(result=result, effect=_effect(result), supposing=SUPPOSING)


def _effect(result: ContractResult) -> str:
    """Digest what the operator agrees to. It holds each kind of loss but not its size, which traffic moves."""
    kinds = [
        cost.model_dump() | {"soak_calls": cost.soak_calls > 0, "labels": cost.labels > 0} for cost in result.costs
    ]
    successors = [(held.cell, held.successor) for held in result.not_cut_over]
    return sha256(result.model_dump_json(include={"changes", "cut_over"}) + compact([kinds, successors]))


def _tell_applied(request: HttpRequest, result: ContractResult) -> None:
    changes, revoked = count(len(result.changes), "change"), count(len(result.revoked), "grant")
    messages.success(request, f"Applied {changes}; {revoked} revoked.")
    cut_over = [f"{cell} has cut over to its successor, with no gap in its grant." for cell in result.cut_over]
    _tell_some(request, messages.SUCCESS, cut_over)
    _tell_some(request, messages.WARNING, [f"{one.cell} did not cut over. {one.why}" for one in result.not_cut_over])
    losses = [
        f"{cost.cell} has lost {cost.lost}." + (f" It needs {'; '.join(cost.next_steps)}." if cost.needs else "")
        for cost in result.costs
    ]
    _tell_some(request, messages.WARNING, losses)


def _tell_staged(request: HttpRequest, result: ContractResult) -> None:
    if result.staged:
        messages.success(request, f"Staged {count(len(result.staged), 'successor')}. No cell has changed.")
    else:
        messages.warning(request, "Nothing was staged: the contract changes no cell's judge, rubric or scope.")
    replaced = [f"Withdrew the successor {one.fingerprint[:12]} of {one.cell}." for one in result.replaced]
    _tell_some(request, messages.WARNING, replaced)
    _tell_some(request, messages.WARNING, [f"Not staged: {what}." for what in result.not_staged])


def _tell_some(request: HttpRequest, level: int, sentences: list[str]) -> None:
    for sentence in sentences[:MOST_TOLD]:
        messages.add_message(request, level, sentence)
    if untold := sentences[MOST_TOLD:]:
        messages.add_message(request, level, f"There are {len(untold):,} more like these.")
