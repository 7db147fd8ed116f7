from django.urls import include, path, register_converter
from django.urls.converters import IntConverter, StringConverter
from drf_spectacular.views import SpectacularJSONAPIView

from certification import api as certification_api
from core.http import health, pages
from core.validation import SLUG
from grants import api as grants_api
from grants.audit import api as audit_api
from judges import api as judges_api


class Name(StringConverter):
    regex = SLUG


class Id(IntConverter):
    regex = "[0-9]{1,18}"


register_converter(Name, "name")
register_converter(Id, "id")
CELL = "cells/<name:judge>/<name:rubric>/<name:facet>/<name:surface>"

routes = [
    path("contracts", grants_api.Contracts.as_view()),
    path("calls", judges_api.Calls.as_view()),
    path("cells", certification_api.Cells.as_view()),
    path(CELL, certification_api.OneCell.as_view()),
    path(f"{CELL}/soak-approval", certification_api.SoakApproval.as_view()),
    path(f"{CELL}/confirmation", grants_api.Confirmation.as_view()),
    path(f"{CELL}/revocation", grants_api.Revocation.as_view()),
    path(f"{CELL}/restart", grants_api.Restart.as_view()),
    path(f"{CELL}/grant", grants_api.GrantOfCell.as_view()),
    path(f"{CELL}/certificates", certification_api.Certificates.as_view()),
    path(f"{CELL}/frame", certification_api.Frame.as_view()),
    path("reflections", grants_api.Reflections.as_view()),
    path("reviews/next", certification_api.NextReview.as_view()),
    path("reviews/<uuid:id>", certification_api.Review.as_view()),
    path("disputes", certification_api.Disputes.as_view()),
    path("disputes/<id:id>", certification_api.OneDispute.as_view()),
    path("audit/export", audit_api.Export.as_view()),
    path("schema", SpectacularJSONAPIView.as_view(authentication_classes=[])),
]

urlpatterns = [
    path("api/v1/", include(routes)),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("first/<token>", health.healthz, name="first-user"),
    path("pw/<a>/<token>", health.healthz, name="set-password"),
]

handler400 = pages.bad_request
handler404 = pages.not_found
handler500 = pages.server_error
