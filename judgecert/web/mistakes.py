"""A cell's misses and false rejections, over all its labelled responses."""

from collections import Counter, defaultdict

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.analysis.labelled import Labelled, Mistake
from certification.review.blindness import hidden_response_ids
from core.accounts.roles import READERS
from core.errors import NotFound
from core.models import User
from core.prose import near, shorten
from judgecert.web.base import page
from judgecert.web.cases import cases
from judges.cells import cell_at

PER_PAGE = 20
MOST_TAGS = 100  # Offered in the filter. Any other can be given in the address.


@page(*READERS)
def mistakes(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    names = [one.name for one in cell.identity.dimensions]
    dimension, kind = _chosen(request, "dimension", names), _chosen(request, "kind", [one.value for one in Mistake])
    tag, labelled = request.GET.get("tag", ""), Labelled(cell.identity, hidden_response_ids(user, cell.surface_id))

    findings: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for response, name, mistake in labelled.mistakes():
        if dimension in ("", name) and kind in ("", mistake):
            findings[response].append((name, mistake))
    tags = {response: [f"{name}={value}" for name, value in labelled.tags[response].items()] for response in findings}
    by_tag = Counter(one for carried in tags.values() for one in carried)
    listed = sorted((item for item in findings.items() if not tag or tag in tags[item[0]]), reverse=True)

    some = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "cell": cell,
        "names": names,
        "chosen": {"dimension": dimension, "kind": kind, "tag": tag},
        "tags": list((dict(by_tag.most_common(MOST_TAGS)) | ({tag: by_tag[tag]} if tag else {})).items()),
        "totals": Counter(str(mistake) for _, found in listed for _, mistake in found),
        "scored": len(labelled.verdicts),
        "never_scored": len(labelled.responses) - len(labelled.verdicts),
        "hidden": labelled.hidden,
        "page": some,
        "cases": cases(labelled, list(some), {"The judge": labelled.verdicts}),
    }
    return render(request, "workbench/mistakes.html", context)


def _chosen(request: HttpRequest, name: str, choices: list[str]) -> str:
    if (value := request.GET.get(name, "")) and value not in choices:
        raise NotFound("not_found", f"There is no {name} {shorten(value)!r} here.{near(value, choices)}")
    return value
