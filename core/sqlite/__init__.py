"""A database engine: Django's own for SQLite, but with writers that queue."""
