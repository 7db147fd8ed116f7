"""What `core.sql` needs of psycopg. It is kept apart so that a site on SQLite never loads the driver."""

from typing import Any, Self

from psycopg import Connection, Cursor


class PreparingCursor(Cursor[Any]):
    """A cursor that is told beforehand whether to prepare, since Django's wrapper passes no options to `execute`."""

    def __init__(self, connection: Connection[Any], *, prepare: bool) -> None:
        super().__init__(connection)
        self.prepare = prepare

    def execute(self, query: Any, params: Any = None, **_: Any) -> Self:
        return super().execute(query, params, prepare=self.prepare)
