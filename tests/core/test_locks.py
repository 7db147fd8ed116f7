import pytest
from django.db import connection

from core.locks import TRIES, locked_after


def run(marks, work):
    """Give what the work returned, and for each time that it ran, whether that was in the lock's transaction."""
    depth, locked = len(connection.atomic_blocks), []

    def watched():
        locked.append(len(connection.atomic_blocks) > depth)
        return work(len(locked))

    with locked_after(watched, lock=lambda: None, mark=iter(marks).__next__) as (_, done):
        assert len(connection.atomic_blocks) > depth
        return done, locked


def test_work_is_done_unlocked_and_again_if_its_mark_moved(db):
    assert run("aa", int) == (1, [False])
    assert run("abbb", int) == (2, [False, False])


def test_constant_change_cannot_starve_it(db):
    assert run(range(99), int) == (TRIES + 1, [False] * TRIES + [True])


def test_an_error_stands_only_if_nothing_moved_under_the_work(db):
    assert run("abbb", lambda time: 1 / (time - 1)) == (1, [False, False])
    with pytest.raises(ZeroDivisionError):
        run("aa", lambda time: 1 / 0)
