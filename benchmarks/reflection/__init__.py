"""Simulations of the client's own loop, against its in-memory server. Rules stand in for every model."""
