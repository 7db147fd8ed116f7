"""Making something happen between work that is done unlocked and the lock that follows it."""

from django.db import connection


def after(monkeypatch, owner, name, happening):
    """Run `happening` once, when `owner.name` first returns. Lists for each call whether it was in a transaction."""
    real, depth, locked = getattr(owner, name), len(connection.atomic_blocks), []

    def then(*args, **kwargs):
        locked.append(len(connection.atomic_blocks) > depth)
        first, done = len(locked) == 1, real(*args, **kwargs)
        if first:
            happening()
        return done

    monkeypatch.setattr(owner, name, then)
    return locked
