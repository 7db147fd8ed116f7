"""Making threads share a transaction on SQLite, in a known order."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from django.db import connection, transaction

from core import commits
from tests.support.live import eventually


@contextmanager
def queued(*actions):
    """Hold the write lock while each action starts on a thread and joins the group. Gives their futures."""

    def run(action):
        with closing(connection):
            return action()

    with ThreadPoolExecutor(len(actions)) as pool, transaction.atomic():
        futures = []
        for action in actions:
            futures.append(pool.submit(run, action))
            eventually(lambda: len(commits._groups._open) == len(futures), 10)
        yield futures


def together(*actions):
    with queued(*actions) as futures:
        return futures
