from desk import CASES, POLICY, URL
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, edit_score, write_eval_log
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.scorer import ScoreEdit, includes, model_graded_qa
from inspect_ai.solver import solver


@solver
def canned():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("desk-model", dict(CASES)[state.input_text])
        return state

    return solve


grader = get_model("openai-api/mock/grader", base_url=URL, api_key="none")
scorer = model_graded_qa(
    template="{criterion} {question} {answer} {instructions}", instructions="End with GRADE: C or I.", model=grader
)
samples = [Sample(input=question, target=POLICY) for question, _ in CASES]
task = Task(dataset=samples, solver=canned(), scorer=[scorer, includes()], name="refunds")
(log,) = eval(task, model="mockllm/model", display="none")
person = ProvenanceData(author="reviewer", reason="Overruled.")
edit_score(log, 2, "model_graded_qa", ScoreEdit(value="C", explanation="Fine by me.", provenance=person))
write_eval_log(log, "inspect.json")
write_eval_log(log, "inspect.eval")
