from typing import Any, Self

from psycopg import Connection, Cursor, ServerCursor
from psycopg.client_cursor import ClientCursorMixin


class PreparingCursor(Cursor[Any]):
    """A cursor that is told beforehand whether to prepare, since Django's wrapper passes no options to `execute`."""

    def __init__(self, connection: Connection[Any], *, prepare: bool) -> None:
        super().__init__(connection)
        self.prepare = prepare

    def execute(self, query: Any, params: Any = None, **_: Any) -> Self:
        return super().execute(query, params, prepare=self.prepare)


class DetachedCursor(ClientCursorMixin[Connection[Any], Any], ServerCursor[Any]):
    """A named cursor in a transaction on a connection of its own, which end when it does.

    Like Django's own, it binds parameters on this side.
    """

    def close(self) -> None:
        with self.connection:
            super().close()
