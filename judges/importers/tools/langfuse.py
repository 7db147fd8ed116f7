"""Langfuse: scores, from an export or from the API. They hold no response text and no model."""

from typing import Any

from judges.importers.rows import GraderResult, Rating, is_blank, loosely
from judges.importers.tools.results import Judged, is_a_persons
from judges.scales import BOOLEANS, folded

NOT_VERDICTS = ("CORRECTION", "TEXT")


def recognises(values: dict[str, Any]) -> bool:
    return {"name", "source", "datatype", "value"} <= set(map(loosely, values))


def read(values: dict[str, Any]) -> Judged:
    score = {loosely(key): value for key, value in values.items() if not is_blank(value)}
    if subject := score.get("subject"):  # Version 3 of the API.
        score |= {"traceid": subject.get("traceId"), f"{subject['kind']}id": subject["id"]}
    ids = {f"{kind}_id": score.get(f"{kind}id") for kind in ("observation", "trace", "session")}
    if not any(ids.values()):
        raise KeyError("traceId")
    judged = Judged(str(next(filter(None, ids.values()))), ids | {"group": ids["session_id"]})
    if score["datatype"] in NOT_VERDICTS:
        return judged
    if not is_a_persons(score["source"], person="ANNOTATION", graders=("EVAL", "API")):
        judged.verdicts.append(
            GraderResult(score["name"], _value(score), score.get("comment"), at=score.get("timestamp"))
        )
    else:
        rater = score.get("authorusername") or score.get("authoruserid")
        judged.ratings.append(Rating(score["name"], _value(score), rater, score.get("comment")))
    return judged


def _value(score: dict[str, Any]) -> Any:
    value = score.get("value")
    if score["datatype"] == "BOOLEAN":
        return BOOLEANS.get(folded(value), value)
    if score["datatype"] == "CATEGORICAL":  # Beside a `stringValue`, `value` is a code, and often just 0.
        return score.get("stringvalue", value)
    return value
