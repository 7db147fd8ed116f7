"""The page on which an operator sees what a contract would do, then applies or stages it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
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
from judgecert.web.applied import MOST_CELLS_SHOWN, applied_text
from judgecert.web.base import FORM, filled, page
from judgecert.web.changes import about_cells
from judgecert.web.forms import ActForm, Answers, TextField
from judges.cells import find_cell
from judges.contracts.drafts import with_pass_mark
from judges.contracts.reading import read_contract
from judges.contracts.schema import Contract

MOST_TOLD = 10
EXAMPLE = """\
judges:
  - {name: critic, model: gpt-4o-2024-08-06, prompt: Check the reply against the policy.}
rubrics:
  - name: refunds
    facets:
      - name: policy
        dimensions:
          - name: supported
            question: Does the policy support the decision?
            scale: {type: boolean, passing: true}
surfaces:
  - name: reply
cells:
  - judge: critic
    rubric: refunds
    facet: policy
    surface: reply
    scope: {sees: [input, output, grounding], grounding: the policy}
    reflection: {requested: true}
"""


class AdvisedMark(Strict):
    cell: CellName
    dimension: Name
    mark: float


class ContractForm(ActForm):
    effect = forms.CharField(widget=forms.HiddenInput, required=False)
    text = TextField(
        label="YAML or JSON",
        required=False,
        strip=False,
        widget=forms.Textarea({"class": "code", "rows": 22, "spellcheck": "false", "placeholder": EXAMPLE}),
    )
    file = forms.FileField(
        label="Or choose a file", required=False, widget=forms.FileInput({"accept": ".yaml,.yml,.json"})
    )


@page(Role.OPERATOR, methods=FORM)
def contract(request: HttpRequest, user: User) -> HttpResponse:
    context = {} if request.method == "POST" else _draft(request.GET)
    form = ContractForm(request, about=Q(kind="contract.applied"), initial={"text": context.get("text")})

    def show_effect(parsed: Contract) -> ContractResult:
        result = apply(parsed, actor=user.name, dry_run=True)
        form.initial["effect"] = _effect(result)
        context.update(result=result, effect=_effect(result), supposing=SUPPOSING)
        return result

    def act(said: Answers) -> HttpResponse | None:
        context["text"] = said["text"]
        if said["file"]:
            context["text"] = decode(said["file"].read(limits.CONTRACT_BYTES + 1)).replace("\r\n", "\n")
            form.data = {**request.POST.dict(), "text": context["text"]}
            if said["text"].strip() and said["text"] not in (context["text"], applied_text(None)):
                context["displaced"] = said["text"]
        parsed, staging = read_contract(context["text"]), "stage" in request.POST
        if said["file"] or not (staging or "apply" in request.POST):
            show_effect(parsed)
            return None
        if (result := _carry_out(parsed, staging=staging, actor=user.name, effect=said["effect"])) is None:
            changed = [one.name for one in show_effect(parsed).changes if one.kind == "cell"]
            form.about |= about_cells(changed[:MOST_CELLS_SHOWN])
            raise Conflict("effect_changed", "The effect is no longer what you saw. Read it again.")
        (_tell_staged if staging else _tell_applied)(request, result)
        cells = [one.cell for one in result.staged] or result.cut_over
        return redirect(find_cell(cells[0]) if len(cells) == 1 else "overview")

    if context.get("drafted"):
        show_effect(read_contract(context["text"]))
    return form.attempt(act) or form.page("operate/contract.html", context)


def _draft(query: QueryDict) -> dict[str, Any]:
    """Choose the text that the page opens with."""
    if "mark" in query:
        advised = validated(AdvisedMark, filled(query, *AdvisedMark.model_fields))
        return {"text": with_pass_mark(find_cell(advised.cell), advised.dimension, advised.mark), "advised": advised}
    if name := query.get("successor_of"):
        return {"text": contract_to_cut_over(find_cell(name)), "drafted": True}
    cell = find_cell(name) if (name := query.get("cell")) else None
    text = applied_text(cell)
    return {"text": text, "cell": cell, "is_applied": bool(text), "too_long": text is None}


class EffectChanged(Exception):
    pass


def _carry_out(parsed: Contract, *, staging: bool, actor: str, effect: str) -> ContractResult | None:
    """Apply or stage a contract, if its effect is the one that was seen."""

    def require_as_seen(result: ContractResult) -> None:
        if _effect(result) != effect:
            raise EffectChanged

    try:
        if not staging:
            return apply(parsed, actor=actor, check=require_as_seen)
        require_as_seen(apply(parsed, actor=actor, dry_run=True))
    except EffectChanged:
        return None
    return stage(parsed, actor=actor)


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
