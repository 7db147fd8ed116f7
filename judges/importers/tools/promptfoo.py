"""promptfoo: the JSON or JSON Lines that `promptfoo eval -o` writes."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from core.canonical import digest
from judges.importers.rows import GraderResult, Rating, lookup, text_at
from judges.importers.spellings import plain_number
from judges.importers.tools.results import Items, Judged, failure
from judges.scales import as_text

MODEL_GRADED = re.compile(r"rubric|model-graded|factuality|g-eval|relevance|^(not-)?context-|select-best|moderation")
ASKS_ITS_VALUE = re.compile(r"rubric|closedqa|g-eval|select-best")  # For the others, `value` is a reference answer.
# What comes before the model in `openai:chat:gpt-4o`. The model's own name may hold colons.
PROVIDER = re.compile(r"^[\w-]+:((chat|completion|messages|responses|converse):)?")
# Where promptfoo does not flag an outage, only the reason tells it from a score of 0.
COMPUTED = re.compile(r"(context-(faithfulness|recall|relevance)|answer-relevance)$")
A_COMPUTED_REASON = re.compile(r"\d\.\d+ is ")
AN_OUTAGE = re.compile(r"API (call )?error|No output$|Could not extract JSON|Error parsing|\S+ produced malformed")


def recognises(values: dict[str, Any]) -> bool:
    run = isinstance(lookup(values, "results.results"), list) and lookup(values, "results.version") is not None
    return run or {"testCase", "promptIdx"} <= values.keys() or {"gradingResult", "prompt", "vars"} <= values.keys()


def items(values: dict[str, Any]) -> list[Any]:
    run = values.get("results")
    return [result | {"at": run.get("timestamp")} for result in run["results"]] if run else [values]


def read(result: dict[str, Any]) -> Judged:
    parts = _assertions(result)
    fields = {
        "input": lookup(result, "prompt.raw"),
        "output": lookup(result, "response.output"),
        "grounding": next(filter(None, (_grounding(part, result) for part in parts)), None),
        "producer": lookup(result, "provider.id"),
        "group": digest("vars", ascii(result["vars"]))[:16] if result.get("vars") else None,
        "vars": result.get("vars"),
    }
    judged, times = Judged(result.get("id") or digest("promptfoo", ascii(result))[:24], fields), Counter[str]()
    for part in parts:
        name = part["assertion"].get("metric") or part["assertion"]["type"]
        times[name] += 1
        if part["assertion"]["type"] == "human":
            judged.ratings.append(Rating("rating", part["pass"], note=part.get("comment")))
        else:  # Two assertions under one name ask different questions.
            verdict = _verdict(name if times[name] == 1 else f"{name}-{times[name]}", part, result)
            judged.verdicts.append(verdict._replace(question=_question(part["assertion"])))
            judged.warnings += _contradictions(verdict, part["assertion"]["type"])
    return judged


def apart_by_rubric(results: Callable[[], Items]) -> Items:
    """Where tests put different rubrics under one name, name each verdict after its rubric too."""
    questions: dict[str, set[str | None]] = defaultdict(set)
    for _, judged in results():
        for verdict in judged.verdicts:
            if len(questions[verdict.name]) < 2:
                questions[verdict.name].add(verdict.question)
    for line, judged in results():
        for position, verdict in enumerate(judged.verdicts):
            if verdict.question and len(questions[verdict.name]) > 1:
                shared = stem if (stem := re.sub(r"-\d+$", "", verdict.name)) in questions else verdict.name
                words = "-".join(re.findall(r"[a-z0-9]+", verdict.question.casefold()))[:24].strip("-")
                own = f"{words}-{digest('rubric', ascii(verdict.question))[:6]}".lstrip("-")
                judged.verdicts[position] = verdict._replace(name=f"{shared}.{own}")
                judged.warnings.append(f"Tests have different rubrics under the name {shared!r}, so each has a column.")
        yield line, judged


def _assertions(result: dict[str, Any]) -> list[dict[str, Any]]:
    if result.get("error") and not result.get("gradingResult") and lookup(result, "response.output") is not None:
        # The producer answered and grading itself threw, which leaves no result for any assertion.
        broken = {"reason": result["error"], "metadata": {"graderError": True}}
        return [broken | {"assertion": one} for one in lookup(result, "testCase.assert") or ()]
    # A set of assertions has no `assertion` of its own, and its members are listed beside it.
    return [part for part in lookup(result, "gradingResult.componentResults") or () if part.get("assertion")]


def _grounding(part: dict[str, Any], result: dict[str, Any]) -> Any:
    kind = part["assertion"]["type"]
    if "context-" in kind:
        return lookup(part, "metadata.context") or lookup(result, "vars.context")
    if "factuality" in kind:
        return lookup(part, "metadata.renderedAssertionValue") or part["assertion"].get("value")
    return None


def _question(assertion: dict[str, Any]) -> str | None:
    asks = ASKS_ITS_VALUE.search(assertion["type"]) and assertion.get("value")
    return " ".join(as_text(assertion["value"]).split()) if asks else None


def _verdict(name: str, part: dict[str, Any], result: dict[str, Any]) -> GraderResult:
    by_code = not MODEL_GRADED.search(part["assertion"]["type"])
    grader = part["assertion"].get("provider") or lookup(result, "testCase.options.provider")
    grader = grader.get("id") if isinstance(grader, dict) else grader
    model = PROVIDER.sub("", grader) if grader and not by_code else None
    if lookup(part, "metadata.graderError") or (not by_code and _is_an_outage(part)):
        return failure(name, part.get("reason"), model=model, at=result.get("at"))
    score = {"number": part.get("score"), "label": "pass" if part["pass"] else "fail"}
    verdict = GraderResult(name, part["pass"], part.get("reason"), model, result.get("at"), score, by_code)
    threshold = plain_number(text_at(part["assertion"], "threshold"))  # From a CSV of tests, it may be text.
    return verdict.with_mark(part["pass"], threshold)


def _is_an_outage(part: dict[str, Any]) -> bool:
    reason = part.get("reason")
    if part["pass"] or part.get("score") or not isinstance(reason, str):
        return False
    if COMPUTED.match(part["assertion"]["type"]):
        return not A_COMPUTED_REASON.search(reason)
    return bool(AN_OUTAGE.match(reason))


def _contradictions(verdict: GraderResult, kind: str) -> list[str]:
    if verdict.failed or verdict.by_code or kind.startswith("not-"):
        return []
    if verdict.by_scale["number"] != (0 if verdict.passed else 1):
        return []
    said = "passes with a score of 0" if verdict.passed else "fails with a score of 1"
    return [
        f"The pass and the score of {verdict.name!r} disagree: it {said} in some rows. "
        "A boolean dimension reads the pass, and a number dimension the score."
    ]
