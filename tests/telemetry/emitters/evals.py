"""Judges one reply online with pydantic-evals. The SDK reads its endpoint and resource from the environment."""

import asyncio
from dataclasses import dataclass

from opentelemetry import logs, trace
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_evals.evaluators import EvaluationReason, Evaluator
from pydantic_evals.online import evaluate, wait_for_evaluations


@dataclass
class Ok(Evaluator):
    def evaluate(self, ctx):
        return EvaluationReason(False, "It promises too much.")


@evaluate(Ok())
async def reply(question):
    answer = "From pydantic-evals"
    trace.get_current_span().set_attributes({"judgecert.input": question, "judgecert.output": answer})
    return answer


async def main():
    await reply("Can I have a refund?")
    await wait_for_evaluations()


tracing, logging = TracerProvider(), LoggerProvider()
tracing.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
logging.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
trace.set_tracer_provider(tracing)
logs.set_logger_provider(logging)
asyncio.run(main())
