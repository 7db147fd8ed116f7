"""Phoenix: span annotations, as JSON or as a saved data frame. They hold no response text."""

import re
from typing import Any

from judges.importers.rows import GraderResult, Rating, is_blank, lookup, text_at
from judges.importers.tools.results import Judged, failure, is_a_persons

SUBJECTS = ("span_id", "context.span_id", "trace_id")
MODEL = re.compile(r"""['"]model['"]: ?['"]([^'"]+)""")  # A saved data frame holds metadata as Python prints it.


def recognises(values: dict[str, Any]) -> bool:
    return "annotator_kind" in values and any(name in values for name in SUBJECTS)


def read(values: dict[str, Any]) -> Judged:
    subject, name = _first(values, *SUBJECTS), _first(values, "annotation_name", "name")
    if subject is None or name is None:
        raise KeyError("name" if subject else "span_id")
    label, score, why = (_first(values, f"result.{part}", part) for part in ("label", "score", "explanation"))
    value, kind, at = score if label is None else label, values["annotator_kind"], _first(values, "created_at")
    judged = Judged(str(subject), {"span_id": subject})
    model = found[1] if (found := MODEL.search(text_at(values, "metadata"))) else None
    if is_a_persons(kind, person="HUMAN", graders=("LLM", "CODE")):
        judged.ratings.append(Rating(name, value, text_at(values, "user_id") or None, why))
    elif value is None:
        judged.verdicts.append(failure(name, "no label or score", model=model, at=at))
    else:
        number = {} if score is None else {"number": score}
        judged.verdicts.append(GraderResult(name, value, why, model, at, number, by_code=kind == "CODE"))
    return judged


def _first(values: dict[str, Any], *columns: str) -> Any:
    found = (lookup(values, column) for column in columns)
    return next((value for value in found if not is_blank(value) and value == value), None)
