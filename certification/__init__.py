"""The gate: candidacies, frames, blind review, disputes, approvals and certificates."""
