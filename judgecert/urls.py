from django.conf import settings
from django.contrib.auth.views import LogoutView
from django.urls import include, path, register_converter
from django.urls.converters import IntConverter, StringConverter
from drf_spectacular.views import SpectacularJSONAPIView

from certification import api as certification_api
from certification.analysis import api as analysis_api
from certification.imports import api as imports_api
from certification.review import api as review_api
from core.http import health
from core.validation import SLUG
from grants import api as grants_api
from grants import ofrep
from grants.outcomes import api as outcomes_api
from judgecert.audit import api as audit_api
from judgecert.web import accounts, applied, audit, base, contracts, review
from judgecert.web.bridges import gains_and_losses
from judgecert.web.cell import cell_page
from judgecert.web.cell_acts import attest_labels, move_monitoring, stop, withdraw_successor
from judgecert.web.confirmation import confirmation
from judgecert.web.disputes import settle_disputes
from judgecert.web.examples import examples
from judgecert.web.imports import import_list, one_import
from judgecert.web.metrics import Metrics
from judgecert.web.mistakes import mistakes
from judgecert.web.outcomes import cell_outcomes, surface_outcomes, unresolved
from judgecert.web.overview import all_tasks, overview
from judgecert.web.people import deactivate, people
from judgecert.web.soak import soak_approval
from judgecert.web.surfaces import side_by_side
from judgecert.web.timeline import timeline_page
from judgecert.web.tokens import manage_tokens, revoke_token
from judgecert.web.trials import trial, trials
from judgecert.web.uploading.pages import drafted_contract, uploaded
from judgecert.web.uploading.start import upload
from judgecert.web.workload import workload
from judges import api as judges_api
from telemetry import api as telemetry_api


class Name(StringConverter):
    regex = SLUG


class Id(IntConverter):
    regex = "[0-9]{1,18}"


register_converter(Name, "name")
register_converter(Id, "id")
CELL = "cells/<name:judge>/<name:rubric>/<name:facet>/<name:surface>"
OF_SUCCESSOR = {"successor": True}

routes = [
    # Paths are tried in order, so those that producers wait for come first.
    path("reflections", grants_api.Reflections.as_view()),
    path(f"{CELL}/grant", grants_api.GrantOfCell.as_view()),
    path("reflections/draft", grants_api.DraftReflections.as_view()),
    path("contracts", grants_api.Contracts.as_view()),
    path("calls", judges_api.Calls.as_view()),
    path("cells", certification_api.Cells.as_view()),
    path(CELL, certification_api.OneCell.as_view()),
    path(f"{CELL}/soak-approval", certification_api.SoakApproval.as_view()),
    path(f"{CELL}/confirmation", grants_api.Confirmation.as_view()),
    path(f"{CELL}/revocation", grants_api.Revocation.as_view()),
    path(f"{CELL}/restart", grants_api.Restart.as_view()),
    path(f"{CELL}/monitoring", grants_api.MonitoringOfCell.as_view()),
    path(f"{CELL}/outcomes", outcomes_api.CellOutcomesRoute.as_view()),
    path(f"{CELL}/unresolved", outcomes_api.UnresolvedOfCell.as_view()),
    path(f"{CELL}/telemetry", telemetry_api.TelemetryOfCell.as_view()),
    path(f"{CELL}/certificates", certification_api.Certificates.as_view()),
    path(f"{CELL}/frame", analysis_api.Frame.as_view()),
    path(f"{CELL}/preview", analysis_api.FramePreview.as_view()),
    path(f"{CELL}/reviewed", analysis_api.Reviewed.as_view()),
    path(f"{CELL}/trials", analysis_api.Trials.as_view()),
    path(f"{CELL}/trials/<id:id>", analysis_api.OneTrial.as_view()),
    path(f"{CELL}/trials/<id:id>/wanted", analysis_api.TrialWanted.as_view()),
    path(f"{CELL}/trials/<id:id>/scores", analysis_api.TrialScores.as_view()),
    path(f"{CELL}/label-imports", review_api.LabelImports.as_view()),
    path(f"{CELL}/attestation", review_api.Attestation.as_view()),
    path(f"{CELL}/wanted", certification_api.WantedOfCell.as_view()),
    path(f"{CELL}/successor", certification_api.Successor.as_view()),
    path(f"{CELL}/successor/wanted", certification_api.WantedOfSuccessor.as_view()),
    path(f"{CELL}/successor/soak-approval", certification_api.SuccessorSoakApproval.as_view()),
    path(f"{CELL}/successor/confirmation", grants_api.SuccessorConfirmation.as_view()),
    path("surfaces/<name:surface>/outcomes", outcomes_api.SurfaceOutcomesRoute.as_view()),
    path("surfaces/<name:surface>/unresolved", outcomes_api.UnresolvedOfSurface.as_view()),
    path("reviews/next", review_api.NextReview.as_view()),
    path("reviews/<uuid:id>", review_api.Review.as_view()),
    path("reviews/<uuid:id>/critique", review_api.Critique.as_view()),
    path("disputes", review_api.Disputes.as_view()),
    path("disputes/<id:id>", review_api.OneDispute.as_view()),
    path("imports", imports_api.Imports.as_view()),
    path("imports/<id:id>/withdrawal", imports_api.ImportWithdrawal.as_view()),
    path("audit/export", audit_api.Export.as_view()),
    path("schema", SpectacularJSONAPIView.as_view(authentication_classes=[])),
]

urlpatterns = [
    path("api/v1/", include(routes)),
    path("otlp/v1/traces", telemetry_api.Export.as_view(), {"signal": "traces"}),
    path("otlp/v1/logs", telemetry_api.Export.as_view(), {"signal": "logs"}),
    path("ofrep/v1/evaluate/flags/<path:key>", ofrep.Flag.as_view()),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", Metrics.as_view()),
    path("login", accounts.Login.as_view(), name="login"),
    path("logout", LogoutView.as_view(), name="logout"),
    path("welcome/<token>", accounts.first_user, name="first-user"),
    path("password/<uidb64>/<token>", accounts.SetPassword.as_view(), name="set-password"),
    path("people", people, name="people"),
    path("people/<id:id>/deactivate", deactivate, name="deactivate"),
    path("tokens", manage_tokens, name="tokens"),
    path("tokens/<id:id>/revoke", revoke_token, name="revoke-token"),
    path("", overview, name="overview"),
    path("tasks", all_tasks, name="tasks"),
    path("surfaces/<name:surface>", side_by_side, name="surface"),
    path("surfaces/<name:surface>/outcomes", surface_outcomes, name="surface-outcomes"),
    path("surfaces/<name:surface>/unresolved", unresolved, name="surface-unresolved"),
    path(CELL, cell_page, name="cell"),
    path(f"{CELL}/outcomes", cell_outcomes, name="outcomes"),
    path(f"{CELL}/unresolved", unresolved, name="unresolved"),
    path(f"{CELL}/timeline", timeline_page, name="timeline"),
    path(f"{CELL}/examples", examples, name="examples"),
    path(f"{CELL}/mistakes", mistakes, name="mistakes"),
    path(f"{CELL}/trials", trials, name="trials"),
    path(f"{CELL}/trials/<id:id>", trial, name="trial"),
    path(f"{CELL}/soak-approval", soak_approval, name="soak-approval"),
    path(f"{CELL}/confirmation", confirmation, name="confirmation"),
    path(f"{CELL}/bridge", gains_and_losses, name="bridge"),
    path(f"{CELL}/successor/soak-approval", soak_approval, OF_SUCCESSOR, name="successor-soak-approval"),
    path(f"{CELL}/successor/confirmation", confirmation, OF_SUCCESSOR, name="successor-confirmation"),
    path(f"{CELL}/successor/bridge", gains_and_losses, OF_SUCCESSOR, name="successor-bridge"),
    path(f"{CELL}/successor/withdraw", withdraw_successor, name="withdraw-successor"),
    path(f"{CELL}/stop", stop, name="stop"),
    path(f"{CELL}/move", move_monitoring, name="move"),
    path(f"{CELL}/attest", attest_labels, name="attest"),
    path("review", review.desk, name="review"),
    path("review/<uuid:id>", review.answer, name="answer"),
    path("workload", workload, name="workload"),
    path("disputes", settle_disputes, name="disputes"),
    path("contract", contracts.contract, name="contract"),
    path("contract/applied", applied.show, name="applied-contract"),
    path("contract/download", applied.download, name="download-contract"),
    path("upload", upload, name="upload"),
    path("uploads/<id:id>", uploaded, name="uploaded"),
    path("uploads/<id:id>/contract", drafted_contract, name="drafted-contract"),
    path("imports", import_list, name="imports"),
    path("imports/<id:id>", one_import, name="import"),
    path("history", audit.history, name="history"),
    path("history/download", audit.download, name="download"),
    path("history/as-of", audit.as_of, name="as-of"),
    path("certificates/<id:id>", audit.certificate, name="certificate"),
]
if settings.OIDC_ISSUER:
    urlpatterns.append(path("oidc/", include("mozilla_django_oidc.urls")))

handler400 = base.bad_request
handler404 = base.not_found
handler500 = base.server_error
