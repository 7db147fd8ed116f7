"""Reading request bodies, within the size limit."""

from typing import Any

from django.http import HttpRequest

from core import limits
from core.errors import TooLarge
from core.validation import load_request_json


def raw_body(request: HttpRequest) -> bytes:
    # Django reads a chunked body, which declares no length, as empty.
    chunked = not request.META.get("CONTENT_LENGTH") and request.META.get("wsgi.input_terminated")
    stream = request.META["wsgi.input"] if chunked else request
    body = bytearray()
    while chunk := stream.read(2**20):
        body += chunk
        if len(body) > limits.BODY_BYTES:
            raise too_large()
    return bytes(body)


def json_body(request: HttpRequest) -> Any:
    return load_request_json(raw_body(request) or "{}")


def too_large() -> TooLarge:
    return TooLarge("body_too_large", f"The body is over the limit of {limits.BODY_BYTES // 2**20} MiB.")
