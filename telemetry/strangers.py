"""Scores that became no call, but still show that some other judge is live. They revoke as its calls would."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from core import limits
from core.prose import shorten
from judges.calls.matching import EXPECTED, announce_mismatch, explain_mismatch, mismatch
from judges.models import Cell
from judges.scales import as_text, folded
from telemetry.counting import Fate
from telemetry.outcomes import MISSING
from telemetry.pairing import Pairing

DIGESTS = ("fingerprint", "prompt_sha256", "order_digest")


def lost_live_scores(fates: Iterable[Fate]) -> list[Pairing]:
    lost = (fate.pairing for fate in fates if fate.outcome in MISSING)
    return [one for one in lost if one.dimension and one.fields.get("mode") == "live"]


def announce_strangers(lost: Iterable[Pairing], locked: Mapping[str, Cell]) -> None:
    """Report, for each cell, the latest of these scores that names another judge."""
    latest = {}
    for one in sorted(lost, key=_made_by):
        cell = locked[one.cell_name]
        model = shorten(as_text(one.fields.get("model", cell.identity.model)).strip(), limits.NAME_CHARACTERS)
        fingerprint, prompt, order = (folded(one.fields.get(name, "")) for name in DIGESTS)
        cause = mismatch(cell, model, fingerprint, prompt, order)
        if cause not in ("", "no_fingerprint", *EXPECTED):  # The fingerprint may have been on the span that was lost.
            latest[cell] = one, explain_mismatch(cause, model=model, cell=cell)
    for cell, (one, why) in latest.items():
        detail = f"A live score in telemetry, which became no call, did not match. {why}"
        announce_mismatch(cell, detail, made_by=_made_by(one), actor=one.score.sender)


def _made_by(one: Pairing) -> datetime:
    at = one.score.body["at"]
    return min(datetime.fromisoformat(at), one.score.received_at) if at else one.score.received_at
