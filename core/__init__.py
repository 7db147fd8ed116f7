"""Accounts, the ledger, jobs, canonical JSON and errors: what every other app stands on."""
