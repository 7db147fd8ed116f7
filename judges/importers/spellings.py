"""Booleans, numbers, ids and dates as people and spreadsheets write them. Nothing ambiguous is guessed."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cached_property
from typing import Any, Literal

from dateutil import parser

from core.errors import Refusal
from core.validation import ASSUMED_UTC
from judges.scales import BOOLEANS, NUMBER, BooleanScale, LabelScale, NumberScale, Scale, as_text, folded

Order = Literal["dmy", "mdy"]
Decimal = Literal["comma", "point"]

MORE_BOOLEANS = (
    BOOLEANS
    | dict.fromkeys(["y", "t", "on", "1,0", "wahr", "vrai", "verdadero", "vero", "waar", "ja", "oui", "sí"], True)
    | dict.fromkeys(["n", "f", "off", "0,0", "falsch", "faux", "falso", "onwaar", "nein", "non"], False)
)
NOTHING = {"", "null", "none", "nan", "nat", "na", "n/a", "#n/a", "<na>", "\\n", "-"}
# The minus sign, and the full-width forms that East Asian keyboards type.
DIGITS = {0x2212: "-"} | {ord(character) + 0xFEE0: character for character in "0123456789+-.,"}
GROUPED = {
    separator: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{separator}\d{{3}})+(\{other}\d+)?")
    for separator, other in (",.", ".,")
}
DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})\b")
OUT_OF = re.compile(r"(?:/|out of) ?(\d{1,6})\W*$")
WRAPPED = re.compile(
    r"[\[*]*(?:(?:score|rating|grade|result)[\]*:= ]+)?[\[*]*(-?\d+(?:[.,]\d+)?)[\]*]*"
    r"(?: ?(?:/|out of) ?\d{1,6}[\]*]*| ?%| stars?| [-(] ?[a-z ]+\)?|: [a-z ]+)?",
    re.IGNORECASE,
)
WHOLE = re.compile(r"(0|-?[1-9]\d*)(\.0+)?", re.ASCII)
ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d\d", re.ASCII | re.IGNORECASE)
EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=ASSUMED_UTC)


class Ambiguous(Refusal):
    """Stops the whole import: the same doubt hangs over every row."""

    def __init__(self, detail: str, *, hint: str = "") -> None:
        super().__init__("ambiguous_value", detail, hint=hint)


def is_nothing(raw: Any) -> bool:
    return folded(raw) in NOTHING


def id_spellings(text: str) -> list[str]:
    """List the ids that `text` may stand for, itself first: a data frame writes `1` as `1.0`. Refuse a rounded one."""
    if ROUNDED.fullmatch(text):
        detail = f"The id {text!r} was rounded by a spreadsheet, and its last digits are lost."
        raise Refusal("rounded_id", f"{detail} Export the file again, with the ids as text.")
    whole = WHOLE.fullmatch(text)
    return list(dict.fromkeys([text, whole[1], f"{whole[1]}.0"])) if whole else [text]


def read_score(raw: Any, scale: Scale, decimal: Decimal | None = None) -> Any:
    """`raw` as the scale spells it. What cannot be read is left as it is, and will be unscored."""
    if isinstance(scale, NumberScale):
        return read_number(raw, scale, decimal)
    if isinstance(scale, BooleanScale):
        return read_boolean(raw)
    # A data frame with one empty cell writes the whole column as 1.0, 2.0 and so on.
    whole = re.sub(r"(?<=\d)[.,]0+$", "", as_text(raw).strip())
    return whole if scale.read(raw) is None and scale.read(whole) is not None else raw


def read_wrapped_score(raw: Any, scale: Scale, decimal: Decimal | None = None) -> Any:
    """Read a score as `read_score` does, or else the number in one such as `[[7]]`, `4/5` or `1.0000000000000002`."""
    score = read_score(raw, scale, decimal)
    if isinstance(scale, LabelScale) or scale.read(score) is not None or (number := number_in(as_text(raw))) is None:
        return score
    top = OUT_OF.search(as_text(raw))
    fits = not top or float(top[1]) == (scale.max if isinstance(scale, NumberScale) else 1)  # 4/5 is not 4 of 10.
    return number if fits and scale.read(number) is not None else score


def number_in(text: str) -> float | None:
    """Find the one number that a score states, without the error that floating point adds to it."""
    found = WRAPPED.fullmatch(text.strip()) if len(text) <= 80 else None
    number = plain_number(found[1] if found else text)
    return None if number is None else round(number, 12)


def read_boolean(raw: Any) -> Any:
    return MORE_BOOLEANS.get(folded(raw), raw)


def plain_number(text: str) -> float | None:
    """A number with a decimal point or comma, where there is no scale yet to read it against."""
    text = text.casefold().translate(DIGITS).replace(",", ".")
    return float(text) if NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def read_number(raw: Any, scale: NumberScale, decimal: Decimal | None) -> Any:
    """The one reading that lies on the scale; otherwise `raw`, which will be unscored."""
    if not isinstance(raw, str):
        return raw
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", raw.strip()).translate(DIGITS)
    readings = {
        "point": text.replace(",", "") if GROUPED[","].fullmatch(text) else text,
        "comma": (text.replace(".", "") if GROUPED["."].fullmatch(text) else text).replace(",", "."),
    }
    scores = {scale.read(reading) for separator, reading in readings.items() if decimal in (None, separator)} - {None}
    if len(scores) > 1:
        raise Ambiguous(f"{raw!r} can be read in two ways.", hint="Say which with --decimal comma or --decimal point.")
    return scores.pop() if scores else raw


class Dates:
    """Reads one column of dates. The order of day and month is the column's, not each value's."""

    def __init__(self, column: Callable[[], Iterable[Any]], order: Order | None) -> None:
        self.column, self.given_order = column, order

    @cached_property
    def order(self) -> Order | None:
        if self.given_order:
            return self.given_order
        orders: set[Order] = set()
        for raw in self.column():
            if found := DAY_AND_MONTH.match(_unquoted(raw)):
                if int(found[1]) > 12 or found[2] == ".":
                    orders.add("dmy")
                if int(found[3]) > 12:
                    orders.add("mdy")
        return orders.pop() if len(orders) == 1 else None

    def read(self, raw: Any) -> datetime:
        text = _unquoted(raw)
        try:
            return self._read(text)
        except (ValueError, OSError, ArithmeticError):
            raise Refusal("invalid_call", f"at: {text[:40]!r} is not a date and time that can be read.") from None

    def _read(self, text: str) -> datetime:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            return EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        if epoch := re.fullmatch(r"(\d{10})\.?(\d*)", text):  # Seconds, or finer units, since 1970.
            return datetime.fromtimestamp(float(f"{epoch[1]}.{epoch[2]}0"), UTC)
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
        found = DAY_AND_MONTH.match(text)
        if found and self.order is None and int(found[1]) != int(found[3]):
            raise Ambiguous(f"{text!r} could be day or month first.", hint="Say which with --dates dmy or --dates mdy.")
        text = re.sub(r"(GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)  # dateutil would read GMT+2 as -02:00.
        dayfirst = bool(found) and self.order == "dmy"
        # Two defaults show whether any part of the date had to be filled in.
        first, second = (
            parser.parse(text, default=datetime(n, n, n, tzinfo=UTC), dayfirst=dayfirst, tzinfos=_zone) for n in (1, 2)
        )
        if first != second or (found and first.day != int(found[1 if self.order == "dmy" else 3])):
            raise ValueError(text)
        return first


def _unquoted(raw: Any) -> str:
    """Some exports write a date as JSON inside a cell, quotes and all."""
    return as_text(raw).strip().strip('"')


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:  # CST and IST each stand for several zones.
        raise ValueError(name)
    return ASSUMED_UTC if offset is None else timezone(timedelta(seconds=offset))
