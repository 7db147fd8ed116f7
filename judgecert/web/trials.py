"""A cell's trials: each edit that was tried on its labelled responses, with what it fixed and broke."""

from collections import defaultdict
from typing import Any, get_args

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.analysis.labelled import Labelled
from certification.analysis.trial_reports import PRACTICE, Comparison, Effect
from certification.analysis.trials import find_trial
from certification.review.blindness import hidden_response_ids
from core.accounts.roles import READERS
from core.errors import NotFound
from core.models import User
from judgecert.web.base import page
from judgecert.web.cases import cases
from judgecert.web.text_diffs import edit_of
from judges.cells import cell_at

TRIALS_PER_PAGE, CASES_PER_PAGE = 10, 20


@page(*READERS)
def trials(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    newest_first = cell.trials.select_related("against__cell").order_by("-id")
    some = Paginator(newest_first, TRIALS_PER_PAGE).get_page(request.GET.get("page"))
    hidden = hidden_response_ids(user, cell.surface_id)
    labelled = {judge: Labelled(judge, hidden) for judge in {one.against for one in some}}
    summaries = [_summary(Comparison(one, labelled[one.against])) for one in some]
    context = {"cell": cell, "page": some, "trials": summaries, "practice": PRACTICE}
    return render(request, "workbench/trials.html", context)


@page(*READERS)
def trial(request: HttpRequest, user: User, id: int, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    found = find_trial(cell, id)
    labelled = Labelled(found.against, hidden_response_ids(user, cell.surface_id))
    comparison = Comparison(found, labelled)
    by_effect: dict[str, dict[int, list[tuple[str, str]]]] = {effect: defaultdict(list) for effect in get_args(Effect)}
    for one in comparison.outcomes:
        by_effect[one.effect][one.response].append((one.dimension, one.mistake))
    shown = request.GET.get("show") or next((effect for effect, some in by_effect.items() if some), "broken")
    if shown not in by_effect:
        raise NotFound("not_found", "A trial shows what is broken, fixed or still_wrong.")

    some = Paginator(list(by_effect[shown].items()), CASES_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "cell": cell,
        "trial": _summary(comparison),
        "tabs": [(effect, sum(map(len, found.values()))) for effect, found in by_effect.items()],
        "shown": shown,
        "page": some,
        "cases": cases(labelled, list(some), {"Before the edit": labelled.verdicts, "The trial": comparison.verdicts}),
    }
    return render(request, "workbench/trial.html", context)


def _summary(comparison: Comparison) -> dict[str, Any]:
    report, against = comparison.report(), comparison.trial.against
    return {
        "report": report,
        "dimensions": list(report.dimensions.items()),
        **edit_of(report.differences)._asdict(),
        "outdated": against.pk != against.cell.current_identity_id,
    }
