"""Judging only where it pays: logging runs, fitting a policy to them, and choosing the drafts to judge."""
