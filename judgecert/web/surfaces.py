from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.analysis.comparison import contests
from core.accounts.roles import READERS
from core.models import User
from judgecert.web.base import page
from judges.cells import find_surface


@page(*READERS)
def side_by_side(request: HttpRequest, user: User, surface: str) -> HttpResponse:
    return render(request, "surface.html", {"surface": surface, "contests": contests(find_surface(surface))})
