"""The page that sets what reviewers owe against what they get through."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from core.accounts.roles import READERS, Role
from core.models import User
from grants.workload.outlook import outlook
from grants.workload.team import FEWEST_ITEMS
from judgecert.web.base import page


@page(Role.REVIEWER, *READERS)
def workload(request: HttpRequest, user: User) -> HttpResponse:
    context = {"outlook": outlook(), "fewest": FEWEST_ITEMS, "now": timezone.now(), "may_read": user.holds(*READERS)}
    return render(request, "workload.html", context)
