import os
from pathlib import Path
from typing import Literal

import mlflow
from desk import CASES, URL
from mlflow.entities import AssessmentSource
from mlflow.genai.judges import make_judge

os.environ |= {"OPENAI_API_BASE": URL, "OPENAI_BASE_URL": URL, "OPENAI_API_KEY": "none"}
mlflow.set_tracking_uri("sqlite:///mlflow.db")


@mlflow.trace
def reply(question):
    return dict(CASES)[question]


def traces():
    mlflow.flush_trace_async_logging()
    return mlflow.search_traces(return_type="list", order_by=["timestamp_ms ASC"])


for question, _ in CASES:
    reply(question)
traces()
judge = make_judge(
    name="supported",
    instructions="Does {{ outputs }} follow the policy?",
    model="openai:/grader",
    feedback_value_type=Literal["yes", "no"],
)
mlflow.genai.evaluate(data=mlflow.search_traces(), scorers=[judge])

first, second, _ = (trace.info for trace in traces())
person = AssessmentSource(source_type="HUMAN", source_id="reviewer")
mlflow.log_feedback(trace_id=first.trace_id, name="polite", value=True, source=person)
mlflow.log_feedback(trace_id=first.trace_id, name="short", value=True, source=AssessmentSource("CODE", "length"))
overruled = second.assessments[0].assessment_id
mlflow.override_feedback(trace_id=second.trace_id, assessment_id=overruled, value="yes", source=person)
Path("mlflow.jsonl").write_text("".join(trace.to_json() + "\n" for trace in traces()))
mlflow.search_traces(order_by=["timestamp_ms ASC"]).to_csv("mlflow.csv", index=False)
