"""What every page of an upload has in common."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from judgecert.uploads.models import Stage, Upload

STEPS = ("File", "Reading", "Check", "Import")
STEP_OF = {
    Stage.CHOOSING: 1,
    Stage.CHECKING: 2,
    Stage.CHECKED: 2,
    Stage.RECHECKING: 3,
    Stage.IMPORTING: 3,
    Stage.DONE: 4,
}


def show(
    request: HttpRequest, upload: Upload, template: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    now = STEP_OF[Stage(upload.stage)]
    steps = [(name, "done" if at < now else "now" if at == now else "later") for at, name in enumerate(STEPS)]
    text = render_to_string(template, {"upload": upload, "steps": steps} | context, request)
    return HttpResponse(text.encode(errors="replace"), status=status)  # JSON can hold half a surrogate pair.
