// Sends one span, and then its score, with the Node SDK. Its exporters send chunked JSON.
import { ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { OTLPLogExporter } from "@opentelemetry/exporter-logs-otlp-http";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";

const { url, token, marks } = JSON.parse(process.argv[2]);
const resource = resourceFromAttributes(marks);
const headers = { Authorization: `Bearer ${token}` };
const spans = new OTLPTraceExporter({ url: `${url}/otlp/v1/traces`, headers, compression: "gzip" });
const exporter = new OTLPLogExporter({ url: `${url}/otlp/v1/logs`, headers });
const tracing = new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(spans)] });
const logging = new LoggerProvider({ resource, processors: [new BatchLogRecordProcessor({ exporter })] });

const span = tracing.getTracer("desk").startSpan("chat");
const said = [{ role: "assistant", parts: [{ type: "text", content: "From Node 🙂" }] }];
span.setAttribute("gen_ai.output.messages", JSON.stringify(said));
span.end();
await tracing.shutdown();

logging.getLogger("judge").emit({
  eventName: "gen_ai.evaluation.result",
  context: trace.setSpan(ROOT_CONTEXT, span),
  attributes: { "gen_ai.evaluation.name": "ok", "gen_ai.evaluation.score.value": 0 },
});
await logging.shutdown();
