"""Grants: issuing, revoking and reading them, and everything that can change one."""
