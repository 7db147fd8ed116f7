from django.http import HttpRequest, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes

from core.accounts.roles import Role
from core.http.api import Route, operation
from judgecert.audit.exports import MEDIA_TYPES, ExportRequest


class Export(Route):
    @operation(
        Role.AUDITOR,
        name="export_history",
        query=ExportRequest,
        reply={(200, media_type): OpenApiTypes.STR for media_type in MEDIA_TYPES.values()},
    )
    def get(self, request: HttpRequest, query: ExportRequest) -> StreamingHttpResponse:
        """The history, streamed."""
        return query.download()
