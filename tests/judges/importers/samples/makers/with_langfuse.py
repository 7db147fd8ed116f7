"""No Langfuse server is run: the SDK's own models check and serialise these scores, which are written here."""

from pathlib import Path

from langfuse.api.commons.types.score import Score_Boolean, Score_Categorical, Score_Numeric
from langfuse.api.scores.types.get_scores_v3response import GetScoresV3Response

AT = "2026-12-01T10:00:00Z"
COMMON = {"timestamp": AT, "created_at": AT, "updated_at": AT, "environment": "default"}
SCORES = [
    ("t1", "supported", "EVAL", True, "It follows the policy."),
    ("t2", "supported", "ANNOTATION", True, None),
    ("t2", "supported", "EVAL", False, "The policy says 30 days."),
    ("t3", "clarity", "EVAL", float("nan"), None),
    ("t1", "clarity", "EVAL", 0.9, None),
    ("t2", "tone", "API", "rude", None),
]

older, newer = [], []
for number, (trace, name, source, value, comment) in enumerate(SCORES):
    score = COMMON | {"id": f"s{number}", "name": name, "source": source, "comment": comment}
    if isinstance(value, bool):
        one = Score_Boolean(**score, trace_id=trace, value=float(value), string_value=str(value))
    elif isinstance(value, str):
        one = Score_Categorical(**score, trace_id=trace, value=0, string_value=value)
    else:
        one = Score_Numeric(**score, trace_id=trace, value=value)
    older.append(one.json())
    subject = {"kind": "trace", "id": trace}
    newer.append(score | {"project_id": "p", "data_type": one.data_type, "value": value, "subject": subject})
Path("langfuse.jsonl").write_text("\n".join(older) + "\n")
Path("langfuse-v3.json").write_text(GetScoresV3Response(data=newer, meta={"limit": 50}).json() + "\n")
