from deepeval import evaluate
from deepeval.evaluate import AsyncConfig, ErrorConfig
from deepeval.metrics import ExactMatchMetric, GEval
from deepeval.metrics.g_eval import GEvalTemplate
from deepeval.models import LocalModel
from deepeval.test_case import LLMTestCase, SingleTurnParams
from desk import CASES, POLICY, URL


class Template(GEvalTemplate):
    @staticmethod
    def generate_evaluation_results(test_case_content, **_):
        return f"Score it from 0 to 10. {test_case_content}"


supported = GEval(
    name="Supported",
    evaluation_steps=["Check the reply against the policy."],
    evaluation_params=[SingleTurnParams.ACTUAL_OUTPUT],
    evaluation_template=Template,
    model=LocalModel(model="grader", base_url=URL, api_key="none"),
)
cases = [
    LLMTestCase(input=q, actual_output=a, expected_output=CASES[0][1], retrieval_context=[POLICY]) for q, a in CASES
]
evaluate(
    cases,
    [supported, ExactMatchMetric()],
    async_config=AsyncConfig(run_async=False),
    error_config=ErrorConfig(ignore_errors=True),
)
