import gzip
import json

import pytest
from django.db import OperationalError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from core import limits
from telemetry.otlp import JSON, PROTOBUF
from tests.support.servers import serving
from tests.telemetry.support import MARKS, call_id, outputs, pairs, request, said, score, span, stored

GZIP = {"Content-Encoding": "gzip"}


def test_json_may_have_capital_ids_unknown_fields_and_half_a_surrogate_pair(export):
    odd = span(171, {"judgecert.output": "cut \ud83d"}, spanId="00000000000000AB", kind=3, newField=[1])
    odd["attributes"] += [{"key": "empty", "value": {}}, {"key": "bytes", "value": {"bytesValue": "AAE="}}]
    body = gzip.compress(json.dumps(request("traces", [odd])).encode())
    reply = export.post("traces", body, "application/json; charset=utf-8", **GZIP)
    assert (reply.status_code, reply["Content-Type"], reply.json()) == (200, JSON, {})
    not_a_number = {"key": "gen_ai.evaluation.score.value", "value": {"doubleValue": float("nan")}}
    export.logs(score(171) | {"attributes": [*pairs({"gen_ai.evaluation.name": "ok"}), not_a_number]})
    assert (outputs(), stored()[0].given_id, stored()[0].scores) == (["cut ?"], call_id(171), {})


@pytest.mark.parametrize(("body", "media_type"), [(b"{}", JSON), (gzip.compress(b""), PROTOBUF)])
def test_an_empty_request_succeeds(export, body, media_type):
    reply = export.post("logs", body, media_type, **GZIP if media_type == PROTOBUF else {})
    assert (reply.status_code, reply["Content-Type"]) == (200, media_type)


@pytest.mark.parametrize(
    ("body", "media_type", "headers", "status", "cause"),
    [
        (b"\xff\xff", PROTOBUF, {}, 400, "not an ExportTraceServiceRequest"),
        (b"{", JSON, {}, 400, "Not valid JSON"),
        (b"[]", JSON, {}, 400, "a JSON object"),
        (b'{"resourceSpans": 3}', JSON, {}, 400, "resourceSpans"),
        (b'{"resourceSpans": [3]}', JSON, {}, 400, "resourceSpans"),
        (b'{"\\ud83d": 3, "resourceSpans": 3}', JSON, {}, 400, "not an Export"),
        (json.dumps(request("traces", [span(1, spanId="AAAAAAAAAAE=")])), JSON, {}, 400, "spanId must be hexadecimal"),
        (gzip.compress(b"{}")[:-4], JSON, GZIP, 400, "not valid gzip"),
        (gzip.compress(b" " * 2**21), JSON, GZIP, 413, "limit of 1 MiB"),
        (json.dumps(request("traces", [{}] * 1025)), JSON, {}, 413, "smaller batches"),
        (b"{}", JSON, {"Content-Encoding": "zstd"}, 415, "gzip"),
        (b"{}", "text/plain", {}, 415, PROTOBUF),
        (b"{}", PROTOBUF, {"Authorization": "Bearer jc_unknown"}, 401, "token"),
    ],
    ids=range(13),
)
def test_what_can_never_succeed_gets_a_status_that_is_not_retried(
    export, monkeypatch, body, media_type, headers, status, cause
):
    monkeypatch.setattr(limits, "BODY_BYTES", 2**20)
    monkeypatch.setattr(limits, "TELEMETRY_REQUEST_BYTES", 2**20)
    reply = export.post("traces", body, media_type, **headers)
    message = reply.json()["message"] if media_type == JSON else Status.FromString(reply.content).message
    assert (reply.status_code, cause in message) == (status, True), message


def test_a_busy_database_or_token_asks_for_the_request_again_and_loses_nothing(export, monkeypatch, settings):
    def locked(*_, **__):
        raise OperationalError("database is locked")

    export.spans(span(1))
    body = json.dumps(request("logs", [score(1)]))
    with monkeypatch.context() as patch:
        patch.setattr("telemetry.settling.write_off", locked)
        assert (export.post("logs", body).status_code, stored()) == (503, [])
    assert (export.post("logs", body).status_code, outputs()) == (200, ["reply 1"])
    settings.REQUESTS_PER_MINUTE = 0
    reply = export.post("logs", body)
    assert (reply.status_code, 0 < int(reply["Retry-After"]) <= 60) == (429, True)


def test_the_python_sdks_protobuf_is_read(export, monkeypatch):
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http import Compression
    from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk import logs, resources
    from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    sent, resource = [], resources.Resource(MARKS)
    with serving(lambda asked: sent.append(asked) or (200, {}, b"")) as url:
        tracing = TracerProvider(resource=resource, shutdown_on_exit=False)
        tracing.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{url}/traces", compression=Compression.Gzip)))
        logging = logs.LoggerProvider(resource=resource, shutdown_on_exit=False)
        logging.add_log_record_processor(SimpleLogRecordProcessor(OTLPLogExporter(f"{url}/logs")))
        with tracing.get_tracer("desk").start_span("chat", attributes=said(1)) as chat:
            for name in ("ok", "okk"):
                result = {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": 0.0}
                parent = trace.set_span_in_context(chat)
                logging.get_logger("judge").emit(
                    event_name="gen_ai.evaluation.result", attributes=result, context=parent
                )
    for asked in sent:  # From this thread, which holds the test's database.
        encoding = {"Content-Encoding": asked.headers.get("Content-Encoding", "")}
        reply = export.post(asked.path[1:], asked.body, asked.headers["Content-Type"], **encoding)
    assert (outputs(), stored()[0].scores) == (["reply 1"], {"ok": False})
    assert "It was named 'okk'" in ExportTraceServiceResponse.FromString(reply.content).partial_success.error_message
