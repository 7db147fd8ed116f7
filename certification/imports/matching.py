"""Finding the response that a row of labels is about: by its call's id, checked against its text, or by its text."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from certification.imports.scales import INVALID
from certification.imports.texts import same_text
from core.errors import Refusal
from core.prose import shorten
from judges.calls.outputs import responses_by_output
from judges.calls.schema import identify_response
from judges.importers.rows import Row, flattened, is_blank, lookup, text_at
from judges.importers.spellings import id_spellings
from judges.importers.tables import Table
from judges.models import RESPONSE_PARTS, Call, Cell, Response
from judges.scales import as_text

SAMPLE_ROWS = 200


class Matcher:
    def __init__(self, table: Table, cell: Cell, fields: Mapping[str, str], *, ignored: Collection[str]) -> None:
        self.table, self.cell, self.fields, self.ignored = table, cell, fields, ignored
        # The surface is named so that a digest is looked up by its index.
        self.calls = Call.objects.filter(cell=cell, response__surface=cell.surface_id)

    def match(self, rows: Sequence[Row]) -> list[int | Refusal]:
        """Give each row's response, or the reason to refuse the row."""
        return self._by_id(rows) if "id" in self.fields else self._by_text(rows)

    def _by_id(self, rows: Sequence[Row]) -> list[int | Refusal]:
        ids = [text_at(row.values, self.fields["id"]) for row in rows]
        stored = self._responses("given_id", [spelling for given in ids for spelling in _spellings(given)])
        found = [_one_response(given, stored) for given in ids]
        known = {at: response for at, response in enumerate(found) if isinstance(response, int)}
        for at, (part, shown, ours) in self._contradictions(rows, known).items():
            found[at] = Refusal(
                INVALID,
                f"The row's {part} is {_quoted(shown)}, but the call {shorten(ids[at])!r} has {_quoted(ours)}. "
                "The file's ids may be a labelling tool's own.",
                hint="To match rows by their text, give --map id=",
            )
        return found

    def _contradictions(self, rows: Sequence[Row], responses: Mapping[int, int]) -> dict[int, tuple[str, Any, Any]]:
        """Find the rows whose text is not that of the response which their id names."""
        guessed = self._column_of_outputs
        columns = {"input": self.fields.get("input"), "output": self.fields.get("output", guessed)}
        if not any(columns.values()):
            return {}
        texts, found = Response.objects.in_bulk(set(responses.values())), {}
        for at, response in responses.items():
            for part, column in columns.items():
                shown, ours = column and lookup(rows[at].values, column), texts[response].parts[part]
                if not is_blank(shown) and not is_blank(ours) and not _shows(rows[at], ours, first=shown):
                    found[at] = part, shown, ours
        if not guessed:
            return found
        # The guess may have hit on reference answers. Those differ from a bad response, but are no other response.
        others = self._with_outputs(shown for _, shown, _ in found.values())
        return {at: one for at, one in found.items() if one[0] == "input" or as_text(one[1]) in others}

    @cached_property
    def _column_of_outputs(self) -> str | None:
        """The column, of whatever name, that nobody mapped and whose values are mostly this cell's outputs."""
        if "output" in self.fields or "output" in self.ignored:
            return None
        rows, texts = self.table.sample[:SAMPLE_ROWS], defaultdict(set)
        for row in rows:
            for column, value in flattened(row.values):
                if isinstance(value, str) and " " in value.strip() and column not in self.fields.values():
                    texts[column].add(value)
        outputs = self._with_outputs(text for values in texts.values() for text in values)
        shares = {column: len(values & outputs.keys()) / len(values) for column, values in texts.items()}
        return max((column for column in shares if shares[column] > 0.5), key=shares.__getitem__, default=None)

    def _by_text(self, rows: Sequence[Row]) -> list[int | Refusal]:
        given = [self._parts(row) for row in rows]
        digests = list(map(_digest, given))
        exact = self._responses("response__digest", digests)
        # A labelling tool is often given only some of a response's parts.
        alike = self._with_outputs(p.get("output") for p, key in zip(given, digests, strict=True) if key not in exact)
        found: list[int | Refusal] = []
        for parts, digest in zip(given, digests, strict=True):
            candidates = alike.get(as_text(parts["output"]), []) if "output" in parts else []
            fitting = exact.get(digest) or {
                one.pk for one in candidates if all(same_text(text, one.parts[name]) for name, text in parts.items())
            }
            trouble = (
                "Several responses have the row's text." if fitting else "No call of this cell has the row's response."
            )
            found.append(min(fitting) if len(fitting) == 1 else Refusal(INVALID, trouble))
        return found

    def _parts(self, row: Row) -> dict[str, Any]:
        parts = {name: lookup(row.values, self.fields[name]) for name in RESPONSE_PARTS if name in self.fields}
        return {name: part for name, part in parts.items() if not is_blank(part)}

    def _responses(self, by: str, keys: Iterable[str]) -> dict[str, set[int]]:
        found = defaultdict(set)
        for key, response in self.calls.filter(**{f"{by}__in": set(filter(_storable, keys))}).values_list(
            by, "response"
        ):
            found[key].add(response)
        return found

    def _with_outputs(self, outputs: Iterable[Any]) -> dict[str, list[Response]]:
        return responses_by_output(self.calls.filter(identity__in=self.cell.identities.all()), outputs)


def _spellings(given: str) -> list[str]:
    with suppress(Refusal):
        return id_spellings(given)
    return []


def _one_response(given: str, stored: Mapping[str, set[int]]) -> int | Refusal:
    try:
        responses = next((stored[spelling] for spelling in id_spellings(given) if spelling in stored), set())
    except Refusal as rounded:
        return rounded
    trouble = "names several responses" if responses else "is no call of this cell"
    return min(responses) if len(responses) == 1 else Refusal(INVALID, f"The id {shorten(given)!r} {trouble}.")


def _shows(row: Row, text: Any, *, first: Any) -> bool:
    """Say whether any of the row's columns has the text. Its call may have been imported from another of them."""
    return same_text(first, text) or any(value == text for _, value in flattened(row.values))


def _digest(parts: Mapping[str, Any]) -> str:
    try:
        return identify_response(parts)[1]
    except ValueError:  # No call could have held it.
        return ""


def _storable(key: str) -> bool:
    return "\x00" not in key and key.encode(errors="replace").decode() == key


def _quoted(text: Any) -> str:
    return repr(shorten(as_text(text), 40))
