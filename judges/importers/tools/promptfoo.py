"""promptfoo: the JSON or JSON Lines that `promptfoo eval -o` writes."""

import re
from collections import Counter
from typing import Any

from core.canonical import digest
from judges.importers.rows import GraderResult, lookup
from judges.importers.tools.results import Judged, failure

MODEL_GRADED = re.compile(r"rubric|model-graded|factuality|g-eval|relevance|^context-|select-best|moderation")
# What comes before the model in `openai:chat:gpt-4o`. The model's own name may hold colons.
PROVIDER = re.compile(r"^[\w-]+:((chat|completion|messages|responses|converse):)?")


def recognises(values: dict[str, Any]) -> bool:
    run = isinstance(lookup(values, "results.results"), list) and lookup(values, "results.version") is not None
    return run or {"testCase", "promptIdx"} <= values.keys()


def items(values: dict[str, Any]) -> list[Any]:
    run = values.get("results")
    return [result | {"at": run.get("timestamp")} for result in run["results"]] if run else [values]


def read(result: dict[str, Any]) -> Judged:
    fields = {
        "input": lookup(result, "prompt.raw"),
        "output": lookup(result, "response.output"),
        "producer": lookup(result, "provider.id"),
        "group": digest("vars", ascii(result["vars"]))[:16] if result.get("vars") else None,
        "vars": result.get("vars"),
    }
    judged, times = Judged(result["id"], fields), Counter[str]()
    for part in _assertions(result):
        name = part["assertion"].get("metric") or part["assertion"]["type"]
        times[name] += 1
        if part["assertion"]["type"] == "human":
            judged.human["rating"] = part["pass"]
        else:  # Two assertions under one name ask different questions.
            judged.verdicts.append(_verdict(name if times[name] == 1 else f"{name}-{times[name]}", part, result))
    return judged


def _assertions(result: dict[str, Any]) -> list[dict[str, Any]]:
    if result.get("error") and not result.get("gradingResult") and lookup(result, "response.output") is not None:
        # The producer answered and grading itself threw, which leaves no result for any assertion.
        broken = {"reason": result["error"], "metadata": {"graderError": True}}
        return [broken | {"assertion": one} for one in lookup(result, "testCase.assert") or ()]
    # A set of assertions has no `assertion` of its own, and its members are listed beside it.
    return [part for part in lookup(result, "gradingResult.componentResults") or () if part.get("assertion")]


def _verdict(name: str, part: dict[str, Any], result: dict[str, Any]) -> GraderResult:
    by_code = not MODEL_GRADED.search(part["assertion"]["type"])
    grader = part["assertion"].get("provider") or lookup(result, "testCase.options.provider")
    grader = grader.get("id") if isinstance(grader, dict) else grader
    model = PROVIDER.sub("", grader) if grader and not by_code else None
    if lookup(part, "metadata.graderError"):
        return failure(name, part.get("reason"), model=model, at=result.get("at"))
    score = {"number": part.get("score"), "label": "pass" if part["pass"] else "fail"}
    verdict = GraderResult(name, part["pass"], part.get("reason"), model, result.get("at"), score, by_code)
    return verdict._replace(passed=part["pass"], threshold=part["assertion"].get("threshold"))
