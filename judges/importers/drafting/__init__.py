"""Drafting a contract from a table of calls. It needs no database."""
