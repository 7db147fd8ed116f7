"""Model instances by plain SQL. The ORM builds a query afresh each time, which takes longer than running it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from core import sql

M = TypeVar("M", bound=Model)


def load(
    model: type[M], where: str, *values: Any, related: tuple[str, ...] = (), deferred: tuple[str, ...] = ()
) -> list[M]:
    """Load the rows that meet a condition on the model's own columns, in the order of their ids.

    `related` and `deferred` are as in `select_related` and `defer`, one foreign key deep.
    """
    statement, own, others = _plan(model, related, deferred)
    found = []
    for row in sql.run(statement.format(where), values):
        instance = own.read(row)
        for key, columns in zip(related, others, strict=True):
            setattr(instance, key, columns.read(row))
        found.append(instance)
    return found


class _Columns:
    """One model's part of a row."""

    def __init__(self, model: Any, *, start: int, deferred: Sequence[str]) -> None:
        fields = [field for field in model._meta.concrete_fields if field.name not in deferred]
        self.model, self.start, self.end = model, start, start + len(fields)
        self.names, self.columns = [field.attname for field in fields], [field.column for field in fields]
        self.converters: list[tuple[int, Callable[..., Any], Any]] = []
        connection = connections[DEFAULT_DB_ALIAS]
        for position, field in enumerate(fields):
            column = field.get_col(model._meta.db_table)
            for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection)):
                self.converters.append((position, convert, column))

    def read(self, row: tuple[Any, ...]) -> Any:
        values, connection = list(row[self.start : self.end]), connections[DEFAULT_DB_ALIAS]
        if values[0] is None:  # Its id, so the foreign key was null.
            return None
        for position, convert, column in self.converters:
            values[position] = convert(values[position], column, connection)
        return self.model.from_db(DEFAULT_DB_ALIAS, self.names, values)


@cache
def _plan(model: Any, related: tuple[str, ...], deferred: tuple[str, ...]) -> tuple[str, _Columns, list[_Columns]]:
    parts, joins = {"own": _Columns(model, start=0, deferred=deferred)}, ""
    for name in related:
        key = model._meta.get_field(name)
        left_out = [one.removeprefix(f"{name}__") for one in deferred if one.startswith(f"{name}__")]
        parts[name] = _Columns(key.related_model, start=max(one.end for one in parts.values()), deferred=left_out)
        joins += f' LEFT JOIN {key.related_model._meta.db_table} "{name}" ON "{name}".id = own.{key.column}'
    selected = ", ".join(f'"{alias}"."{column}"' for alias, part in parts.items() for column in part.columns)
    statement = f"SELECT {selected} FROM (SELECT * FROM {model._meta.db_table} WHERE {{}}) own{joins} ORDER BY own.id"
    return statement, parts.pop("own"), list(parts.values())
