"""Whether a call came from the judge that the cell's contract describes."""

from datetime import datetime, timedelta

from django.utils import timezone

from judges import signals
from judges.calls.receipts import Loss
from judges.models import Cell, Identity

FALLBACK, STAGED, REPLACED = "fallback_model", "staged", "replaced"
EXPECTED = (FALLBACK, STAGED, REPLACED)  # Causes that revoke nothing.
ROLLING_DEPLOY = timedelta(hours=24)  # How long after a cut-over the old judge may still be running.


def mismatch(
    cell: Cell, model: str, fingerprint: str | None, prompt_sha256: str | None, order_digest: str | None
) -> str:
    """Say why a call that says this of itself does not match the cell's identity, or "" if it does."""
    claim = (model, fingerprint, prompt_sha256, order_digest)
    cause = _differs(cell.identity, *claim) or ("no_fingerprint" if cell.needs_fingerprint and not fingerprint else "")
    if not cause:
        return ""
    if cause == "model" and model in cell.judge.spec["fallback_models"]:
        cause = FALLBACK
    if cell.staged_identity and cause != "no_fingerprint" and not _differs(cell.staged_identity, *claim):
        return STAGED
    rolling = cell.replaced_at is not None and timezone.now() - cell.replaced_at < ROLLING_DEPLOY
    return REPLACED if rolling and cell.replaced_identity and not _differs(cell.replaced_identity, *claim) else cause


def _differs(
    identity: Identity, model: str, fingerprint: str | None, prompt_sha256: str | None, order_digest: str | None
) -> str:
    if model != identity.model:
        return "model"
    if fingerprint and fingerprint != identity.fingerprint:
        return "fingerprint"
    if prompt_sha256 and prompt_sha256 != identity.prompt_sha256:
        return "prompt"
    if order_digest and order_digest != identity.order_digest:
        return "order"
    return ""


def announce_mismatch(cell: Cell, detail: str, *, made_by: datetime, actor: str) -> Loss | None:
    """Tell higher apps that some other judge was live on a locked cell, and return what that cost it."""
    replies = signals.mismatch_seen.send(Cell, cell=cell, detail=detail, made_by=made_by, actor=actor)
    return next((Loss(loss) for _, loss in replies if loss), None)


def explain_mismatch(cause: str, *, model: str, cell: Cell) -> str:
    """The cause and its remedy."""
    identity = cell.identity
    return {
        FALLBACK: f"The fallback model {model!r} answered. That is expected, but its calls are never trusted.",
        STAGED: (
            "It came from the staged successor, which earns no retry until it is cut over. "
            "Its scores count only as `replay`, with its fingerprint."
        ),
        REPLACED: "It came from the judge that was replaced. That is expected for 24 hours; after that, it revokes.",
        "model": (
            f"The model was {model!r}, which was not the contract's on arrival (now {identity.model!r}). "
            "Pin the judge to the contract's model, or apply a contract with the one that really serves."
        ),
        "fingerprint": (
            "The fingerprint was not the cell's, so the producer runs another version of the contract. "
            f"The cell's is {identity.fingerprint}."
        ),
        "prompt": (
            "The prompt that ran was not the contract's. Run the contract's prompt, or apply the one that runs."
        ),
        "order": (
            "The properties of the schema in the judge's params were in another order than the contract's, and a "
            "model answers in that order. Run the contract that is applied, or apply the one that runs."
        ),
        "no_fingerprint": (
            "The cell has changed identity but kept its model, so calls must now carry its fingerprint: "
            f"{identity.fingerprint}."
        ),
    }[cause]
