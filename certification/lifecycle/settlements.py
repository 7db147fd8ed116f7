"""What settling a dispute does to evidence that had already decided."""

from typing import Any

from certification.evidence.dossier import Dossier
from certification.evidence.review_evidence import CountedPrefix
from certification.models import Candidacy
from certification.rules.truth import DISPUTED, overturns
from certification.stats.discrimination import Outcome


def count_settlement(candidacy: Candidacy, response_id: int, question_digest: str) -> None:
    """Reopen a stored prefix if one of its labels was just settled. The caller then advances the candidacy."""
    dossier = Dossier(candidacy)
    name = next((d.name for d in dossier.dimensions if d.question_digest == question_digest), None)
    if not (candidacy.decided_prefix and name):
        return
    counted = {row.response_id: stated for row, stated in zip(dossier.weighed, dossier.prefix.stated, strict=True)}
    if response_id not in counted or name not in counted[response_id]["labels"]:
        return
    if candidacy.certificate_id is None:
        candidacy.decided_prefix = None
    elif _is_error(dossier, counted[response_id] | {"labels": dossier.labels.resolved(response_id)}, name):
        candidacy.decided_prefix = _still_passing(dossier)
    candidacy.save(update_fields=["decided_prefix"])


def _is_error(dossier: Dossier, row: Any, name: str) -> bool:
    return overturns(row["labels"][name], flagged=bool(dossier.method.sample([row], [name]).flagged.item()))


def _still_passing(dossier: Dossier) -> dict[str, Any] | None:
    """Count a signed pass again. Disputes that opened after it decided still wait for their own settlement."""
    now = CountedPrefix(Outcome.OPEN, [dossier.counted_row(row) for row in dossier.frame], dossier.bridge_now())
    signed = {row["response"]: row["labels"] for row in dossier.prefix.stated}
    closed = {one.digest: dossier.labels.closed_as_errors(one.response_id) for one in dossier.frame}
    closed |= {one.digest: dossier.labels.closed_as_errors(one.response_id) for one in dossier.bridged}
    for row in now.stated:
        then = signed.get(row["response"], row["labels"])
        waiting = {name for name, label in row["labels"].items() if label == DISPUTED} - closed[row["response"]]
        row["labels"] = row["labels"] | {name: then[name] for name in waiting}
    recounted = dossier.count(now.rows, now.bridge)
    unchecked = dossier.candidacy.check_failures and any(
        dossier.labels.unchecked(row.response_id) for row in dossier.frame[: len(recounted.rows)]
    )
    return recounted._asdict() if recounted.outcome == Outcome.PASSED and not unchecked else None
