import json
from typing import Any

from django.http import HttpRequest, HttpResponse

from certification.evidence.dossier import Dossier
from certification.lifecycle.candidacies import candidacy_of
from core.accounts.roles import READERS, Role
from core.http.api import Route, operation
from core.http.bodies import raw_body
from judges.cells import cell_at
from telemetry.intake import Intake
from telemetry.losses import Losses, losses_of


class TelemetryOfCell(Route):
    @operation(*READERS, name="read_telemetry", reply=Losses)
    def get(self, request: HttpRequest, **path: str) -> Losses:
        """What became of the scores that were sent for the cell as OpenTelemetry."""
        cell = cell_at(**path)
        return losses_of(cell, Dossier(candidacy_of(cell)).tally)


class Export(Route):
    """OTLP/HTTP. Its own specification describes it, so the OpenAPI schema leaves it out."""

    schema = None

    @operation(Role.PRODUCER, name="export_telemetry", reply=None, checks_token_scope=True)
    def post(self, request: HttpRequest, signal: str) -> HttpResponse:
        """Take traces or logs. The reply says how many records were rejected, and why."""
        from telemetry import otlp  # Here, so that commands start without protobuf.

        body = otlp.expand(raw_body(request), request.headers.get("Content-Encoding", "").strip().lower())
        receipt = Intake(self.user.name, self.token_scope).receive(otlp.READERS[signal](body, self._media_type))
        reply = otlp.acknowledgement(signal, rejected=len(receipt.rejected), message=receipt.message)
        return HttpResponse(*otlp.write(reply, self._media_type))

    def handle_exception(self, exc: Exception) -> Any:
        """Give the usual problem as OTLP's Status. Exporters send again after a 429 or a 503, as they should."""
        from telemetry import otlp

        response = super().handle_exception(exc)
        failure = otlp.failure(json.loads(response.content)["detail"])
        response.content, response["Content-Type"] = otlp.write(failure, self._media_type)
        return response

    @property
    def _media_type(self) -> str:
        return self.request.content_type or ""
