"""The job that brings a cell up to date. Its name is stored, so it stays."""

from collections.abc import Iterable

from core import jobs

REFRESH = "refresh"


def request_refresh(cell_ids: Iterable[int]) -> None:
    jobs.schedule(REFRESH, cell_ids)
