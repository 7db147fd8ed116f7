"""Whether a call came from the judge that the cell's contract describes."""

from judges.models import Cell

FALLBACK = "fallback_model"


def mismatch(
    cell: Cell, model: str, fingerprint: str | None, prompt_sha256: str | None, order_digest: str | None
) -> str:
    """Why a call that says this of itself does not match the cell's identity, or "" if it does."""
    identity = cell.identity
    if model != identity.model:
        return FALLBACK if model in cell.judge.spec["fallback_models"] else "model"
    if fingerprint and fingerprint != identity.fingerprint:
        return "fingerprint"
    if prompt_sha256 and prompt_sha256 != identity.prompt_sha256:
        return "prompt"
    if order_digest and order_digest != identity.order_digest:
        return "order"
    if cell.needs_fingerprint and not fingerprint:
        return "no_fingerprint"
    return ""


def explain_mismatch(cause: str, *, model: str, cell: Cell) -> str:
    """The cause and its remedy."""
    identity = cell.identity
    return {
        FALLBACK: f"The fallback model {model!r} answered. That is expected, but its calls are never trusted.",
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
