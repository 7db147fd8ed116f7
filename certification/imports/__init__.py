"""Importing people's labels, and withdrawing an import of calls or labels."""
