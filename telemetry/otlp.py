"""OTLP/HTTP's messages, as protobuf or JSON: reading requests into plain spans and events, and writing replies."""

import base64
import gzip
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from io import BytesIO
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from core import limits
from core.errors import Refusal
from core.http.bodies import too_large
from core.prose import shorten
from core.validation import load_request_json
from telemetry import sizing
from telemetry.records import OURS, Attributes, Event, Span, SpanId

PROTOBUF, JSON = "application/x-protobuf", "application/json"
INVALID = "invalid_otlp"
HEX_FIELDS = ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id")
REPLIES: dict[str, tuple[Callable[..., Message], str]] = {
    "traces": (ExportTraceServiceResponse, "rejected_spans"),
    "logs": (ExportLogsServiceResponse, "rejected_log_records"),
}
EPOCH = datetime.fromtimestamp(0, UTC)


class Unsupported(Refusal):
    status = 415


def expand(body: bytes, encoding: str) -> bytes:
    """Undo a body's Content-Encoding. The limit on bodies holds for the result."""
    if encoding in ("", "identity"):
        return body
    if encoding != "gzip":
        raise Unsupported("unsupported_encoding", f"Compress with gzip or not at all, not {shorten(encoding)!r}.")
    try:
        expanded = gzip.GzipFile(fileobj=BytesIO(body)).read(limits.BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(INVALID, f"The body is not valid gzip: {error}.") from None
    if len(expanded) > limits.BODY_BYTES:
        raise too_large()
    return expanded


def read_spans(body: bytes, media_type: str) -> Iterator[Span]:
    request = ExportTraceServiceRequest()
    _parse(body, media_type, request)
    for group in request.resource_spans:
        resource = _resource(group.resource.attributes)
        for span in (span for scope in group.scope_spans for span in scope.spans):
            id, start, end = _span_id(span), span.start_time_unix_nano, span.end_time_unix_nano
            yield Span(
                id=id,
                attributes=_attributes(span.attributes),
                resource=resource,
                at=_moment(end),
                is_root=not any(span.parent_span_id),
                seconds=(end - start) / 1e9 if 0 < start <= end else None,
                links=[link for link in map(_span_id, span.links) if link],
                events=[
                    Event(id, _attributes(event.attributes), resource, _moment(event.time_unix_nano or end))
                    for event in span.events
                ],
            )


def read_events(body: bytes, media_type: str) -> Iterator[Event]:
    request = ExportLogsServiceRequest()
    _parse(body, media_type, request)
    for group in request.resource_logs:
        resource = _resource(group.resource.attributes)
        for record in (record for scope in group.scope_logs for record in scope.log_records):
            at = _moment(record.time_unix_nano or record.observed_time_unix_nano)
            yield Event(_span_id(record), _attributes(record.attributes), resource, at)


READERS = {"traces": read_spans, "logs": read_events}


def acknowledgement(signal: str, *, rejected: int, message: str) -> Message:
    """Build the reply to a request that was read. With a message and none rejected, it is a warning."""
    reply, field = REPLIES[signal]
    return reply(partial_success={field: rejected, "error_message": message} if message else None)


def failure(message: str) -> Message:
    status: Message = Status(message=message)
    return status


def write(message: Message, media_type: str) -> tuple[bytes, str]:
    """Give a reply's body and its type, which is the request's wherever that is one of the two."""
    if media_type == JSON:
        return json_format.MessageToJson(message, indent=None).encode(), JSON
    return message.SerializeToString(), PROTOBUF


def _parse(body: bytes, media_type: str, request: Message) -> None:
    try:
        if media_type == PROTOBUF:
            sizing.check_protobuf(body, request.DESCRIPTOR)
            request.ParseFromString(body)
        elif media_type != JSON:
            raise Unsupported("unsupported_type", f"Send {PROTOBUF} or {JSON}, not {shorten(media_type)!r}.")
        else:
            json_format.ParseDict(_document(body), request, ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError) as error:
        raise Refusal(INVALID, f"The body is not an {type(request).__name__}: {shorten(str(error), 500)}") from None


def _document(body: bytes) -> dict[str, Any]:
    # A bare NaN is read as the string that protobuf expects, so that one score cannot fail its batch.
    document = load_request_json(body or "{}", object_hook=_as_protobuf_json, parse_constant=str)
    if not isinstance(document, dict):
        raise Refusal(INVALID, "The body must be a JSON object.")
    sizing.check_json(document)
    return document


def _as_protobuf_json(found: dict[str, Any]) -> dict[str, Any]:
    """Mend one object for protobuf's parser, which wants ids in base64 and refuses half a surrogate pair."""
    for key, value in found.items():
        if key in HEX_FIELDS and isinstance(value, str):
            try:
                found[key] = base64.b64encode(bytes.fromhex(value)).decode()
            except ValueError:
                raise Refusal(INVALID, f"{key} must be hexadecimal, not {shorten(value, 40)!r}.") from None
        elif isinstance(value, str) and not value.isascii():  # JavaScript's limit on a value's length cuts pairs.
            found[key] = value.encode(errors="replace").decode()
    return {key: value for key, value in found.items() if key.isascii()}  # No other key is a field's.


def _resource(pairs: Iterable[KeyValue]) -> Attributes:
    """Keep only what is used, since every record under the resource goes through it again."""
    return _attributes(pair for pair in pairs if pair.key == "service.name" or pair.key.startswith(OURS))


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    return {pair.key: value for pair in pairs if (value := _value(pair.value)) is not None}


def _value(value: AnyValue) -> Any:
    """Give a value as JSON can hold it."""
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case "double_value" if not math.isfinite(value.double_value):
            return str(value.double_value)
    return kind and getattr(value, kind)


def _span_id(holder: Any) -> SpanId | None:
    trace, span = holder.trace_id, holder.span_id
    return SpanId(trace.hex(), span.hex()) if (len(trace), len(span)) == (16, 8) and any(trace) and any(span) else None


def _moment(nanoseconds: int) -> datetime | None:
    return EPOCH + timedelta(microseconds=nanoseconds // 1000) if nanoseconds else None
