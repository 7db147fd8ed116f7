"""Calls: their shape, whether they match an identity, and recording them."""
