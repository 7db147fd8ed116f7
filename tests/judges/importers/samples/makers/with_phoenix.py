"""Needs `phoenix serve` on 127.0.0.1:6006."""

import json
import time
from pathlib import Path

from desk import CASES, URL
from phoenix.client import Client
from phoenix.evals import LLM, create_classifier, evaluate_dataframe
from phoenix.evals.utils import to_annotation_dataframe
from phoenix.otel import register

PHOENIX = "http://127.0.0.1:6006"
tracer = register(endpoint=f"{PHOENIX}/v1/traces", project_name="desk", verbose=False).get_tracer("desk")
for question, reply in CASES:
    with tracer.start_as_current_span("reply", openinference_span_kind="chain") as span:
        span.set_input(question)
        span.set_output(reply)
time.sleep(5)

client = Client(base_url=PHOENIX)
spans = client.spans.get_spans_dataframe(project_identifier="desk").sort_values("start_time")
spans.to_csv("phoenix-spans.csv")
judge = create_classifier(
    name="supported",
    prompt_template="Label it: does {reply} follow the policy?",
    llm=LLM(provider="openai", model="grader", base_url=URL, api_key="none"),
    choices={"yes": 1, "no": 0},
)
judged = evaluate_dataframe(
    spans.assign(reply=spans["attributes.output.value"]), [judge], exit_on_error=False, max_retries=0
)
frame = to_annotation_dataframe(judged)
frame.to_csv("phoenix-frame.csv")

client.spans.log_span_annotations_dataframe(dataframe=frame.dropna(subset="label"), sync=True)
client.spans.add_span_annotation(
    span_id=spans.index[1], annotation_name="supported", annotator_kind="HUMAN", label="yes", identifier="h", sync=True
)
asked = {"span_ids": list(spans.index), "project_identifier": "desk"}
Path("phoenix.json").write_text(json.dumps(client.spans.get_span_annotations(**asked), indent=1))
client.spans.get_span_annotations_dataframe(**asked).to_csv("phoenix.csv")
