"""Contracts, cells, identities, responses and calls: what judges are and what they said."""
