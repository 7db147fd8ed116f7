"""Words that people use for columns, as far as they tell how a file is laid out."""

import re

from judges.importers.rows import loosely

# Each in the order in which it is preferred, and spelt as `loosely` gives it.
INPUTS = ("input", "question", "userinput", "query", "prompt", "instruction", "request", "usermessage", "inputs")
OUTPUTS = (
    *("output", "response", "answer", "actualoutput", "completion", "reply", "modeloutput", "modelresponse"),
    *("generatedanswer", "generation", "prediction", "summary", "outputs"),
)
GROUNDINGS = (
    *("grounding", "retrievedcontexts", "retrievalcontext", "contexts", "context", "documents", "reference"),
    *("expectedoutput", "expectedanswer", "expected", "groundtruth"),
)
REASONS = ("critique", "reason", "reasoning", "explanation", "rationale", "justification", "comment", "feedback")
OTHERS = ("id", "url", "score", "label", "verdict", "rating", "metric", "model", "human")
FAMILIAR = {*INPUTS, *OUTPUTS, *GROUNDINGS, *REASONS, *OTHERS}
RATER = re.compile(r"rater|annotator|reviewer|labell?er")
AN_ID = re.compile(r"(^|[\W_])(id|ID|Id|uuid)$|[a-z]I[dD]$")


def is_familiar(name: str) -> bool:
    return len(name) <= 40 and loosely(name) in FAMILIAR


def names_a_rater(name: str) -> bool:
    return bool(re.fullmatch(f"({RATER.pattern})(name|email|id)?", loosely(name)))


def is_an_id(name: str) -> bool:
    return bool(AN_ID.search(name))
