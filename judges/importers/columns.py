"""Deciding which column holds which field."""

from collections.abc import Iterable, Mapping, Sequence

from core.errors import Refusal
from core.prose import listing, near, shorten
from judges.importers.rows import in_a_list, loosely, reaches

SAY_WHICH = "Say which with --map."


def parse_maps(options: Iterable[str]) -> dict[str, str]:
    """`FIELD=COLUMN` options. An empty COLUMN says that the field is not in the file."""
    maps = {}
    for option in options:
        field, equals, column = option.partition("=")
        if not equals:
            raise Refusal("invalid_map", f"--map takes FIELD=COLUMN, not {option!r}.")
        maps[field.strip()] = column.strip()
    return maps


def assign_columns(
    columns: Sequence[str], names: Mapping[str, Sequence[str]], maps: Mapping[str, str]
) -> dict[str, str]:
    """Each field's column: the one in `maps`, or else the first that has one of the field's `names`."""
    if unknown := [field for field in maps if field not in names]:
        raise Refusal("invalid_map", f"--map names no field {unknown[0]!r}.{near(unknown[0], names)}")
    assigned = {field: find_column(column, columns) for field, column in maps.items() if column}
    free = [column for column in columns if column not in assigned.values()]
    guessed: dict[str, str] = {}
    for field in (field for field in names if field not in maps):
        column = next((found for name in names[field] if (found := named(name, free))), None)
        if column in guessed:
            raise Refusal(
                "ambiguous_file", f"The column {column!r} could be {guessed[column]} or {field}.", hint=SAY_WHICH
            )
        if column:
            guessed[column] = field
    return assigned | {field: column for column, field in guessed.items()}


def find_column(name: str, columns: Sequence[str]) -> str:
    if column := named(name, columns):
        return column
    if reaches(name, columns):
        return name
    raise Refusal("unknown_column", f"There is no column {name!r}.{near(name, columns) or ' ' + describe(columns)}")


def describe(columns: Sequence[str]) -> str:
    shown = [repr(shorten(column, 40)) for column in columns if not in_a_list(column)]
    return f"The file has {listing(shown[:30] or ['none'])}."


def named(name: str, columns: Sequence[str]) -> str | None:
    alike = [name] if name in columns else [column for column in columns if loosely(column) == loosely(name)]
    if len(alike) > 1:
        raise Refusal("ambiguous_file", f"Both {alike[0]!r} and {alike[1]!r} could be {name}.", hint=SAY_WHICH)
    return alike[0] if alike else None
