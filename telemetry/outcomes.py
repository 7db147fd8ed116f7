"""What can become of a score, in words that say how to mend it."""

from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    RECORDED = "recorded"
    DUPLICATE = "duplicate"
    NO_SPAN = "no_span"
    NO_TEXT = "no_text"
    NO_SUBJECT = "no_subject"
    NO_MODEL = "no_model"
    REFUSED = "refused"
    LATE = "late"
    ERASED = "erased"
    CONFLICT = "conflict"
    NO_DIMENSION = "no_dimension"
    NOT_THE_JUDGE = "not_the_judge"
    NO_CELL = "no_cell"
    WRONG_CELL = "wrong_cell"


class Verdict(StrEnum):
    FLAGGED = "flagged"
    PASSED = "passed"
    UNSCORED = "unscored"


KEPT = (Outcome.RECORDED, Outcome.DUPLICATE)
# A verdict of the judge's is missing from the cell's calls. Only these losses can tilt its evidence.
MISSING = (
    Outcome.NO_SPAN,
    Outcome.NO_TEXT,
    Outcome.NO_SUBJECT,
    Outcome.NO_MODEL,
    Outcome.REFUSED,
    Outcome.LATE,
    Outcome.ERASED,
)
# Any stream of telemetry may hold these, so its exporter is not told of them.
UNRELATED = (Outcome.NOT_THE_JUDGE, Outcome.NO_CELL)


class Explanation(NamedTuple):
    title: str
    advice: str = ""


EXPLANATIONS = {
    Outcome.NO_SPAN: Explanation(
        "The judged span was not found",
        "Export traces here too, with the response's text, and do not sample them away. A span that comes before its "
        "score is kept only if it or its resource has a judgecert attribute, or a cell's telemetry lists its service.",
    ),
    Outcome.NO_TEXT: Explanation(
        "The judged span held no response", "Switch on the capture of content, or set judgecert.output."
    ),
    Outcome.NO_SUBJECT: Explanation(
        "The score named no one response",
        "Emit it under the judged span, link it to that span alone, or set gen_ai.response.id.",
    ),
    Outcome.NO_MODEL: Explanation("Nothing named the judge's model", "It is never assumed. Set judgecert.model."),
    Outcome.REFUSED: Explanation("The call was refused", "Each judgecert attribute is a field of the call."),
    Outcome.LATE: Explanation(
        "The score came after its call was recorded", "The dimension is unscored. Emit a response's scores together."
    ),
    Outcome.ERASED: Explanation("The score or its text was erased while it waited"),
    Outcome.CONFLICT: Explanation("The response already had another score on that dimension", "The first counts."),
    Outcome.NO_DIMENSION: Explanation(
        "The evaluation is none of the cell's dimensions", "If it should be, map it in the cell's telemetry."
    ),
    Outcome.NOT_THE_JUDGE: Explanation(
        "A person or code wrote the score", "It is not the judge's call. People's labels can be imported."
    ),
    Outcome.NO_CELL: Explanation(
        "Nothing named a cell", "If it is this one's, set judgecert.cell, or list its service in the cell's telemetry."
    ),
    Outcome.WRONG_CELL: Explanation("The score's cell is unknown, or beyond its token"),
}
