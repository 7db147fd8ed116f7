"""People, service accounts, their roles and their tokens."""
