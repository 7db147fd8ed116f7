"""Finding the numbers, dates and names in a response that its input, context and grounding do not hold.

It is given nothing that a judge said. It is a reading aid: a sum that was worked out rightly is marked too.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from judgecert.web.reading.characters import visible
from judgecert.web.reading.decoding import texts_in

MOST_CHARACTERS = 100_000  # Of the response.
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
DAY, YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:,? \d{4}\b)?"
DATE = (
    r"\b(?:\d{4}[-/]\d{1,2}[-/]\d{1,2}(?!\d)|\d{1,2}[-/.]\d{1,2}[-/.]\d{4}\b"
    rf"|{DAY} (?:of )?{MONTH}\b{YEAR}|{MONTH}\.? {DAY}\b{YEAR})"
)
NUMBER = r"\d+(?:[.,]\d+)*"
WORD = r"[^\W\d_]+"
CANDIDATE = re.compile(rf"(?P<citation>\[\d{{1,2}}\])|(?P<date>{DATE})|(?P<number>{NUMBER})|(?P<word>{WORD})")
SPELT_OUT = {
    word: str(number)
    for words, numbers in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety hundred", range(20, 101, 10)),
    )
    for word, number in zip(words.split(), numbers, strict=True)
}
OPENERS = re.compile(
    "the|an|in|on|at|by|to|of|for|from|with|and|but|or|if|as|so|when|our|your|my|this|that|is|dear|hi|hello|thanks"
    "|ask|call|contact|see|use|visit|please|yes|no"
)
Date = tuple[int | None, int, int]  # The year, if it is given, the month and the day.


class Unsourced:
    """Marks one response's text, piece by piece, and keeps count."""

    def __init__(self, response: Any, sources: list[Any]) -> None:
        self.marked: set[str] = set()
        self._characters_left = MOST_CHARACTERS
        self._sources = sources
        self._names = set(_names_in("\n".join(texts_in(response))[:MOST_CHARACTERS]))

    @property
    def gave_up(self) -> bool:
        return self._characters_left < 0

    def write(self, text: str) -> str:
        """Return text as HTML, with <mark> around what the sources do not hold."""
        html, done = [], 0
        for found in CANDIDATE.finditer(text, 0, max(0, self._characters_left)):
            if self._is_unsourced(found.lastgroup, found[0]):
                self.marked.add(found[0])
                html += [visible(text[done : found.start()]), f"<mark>{visible(found[0])}</mark>"]
                done = found.end()
        self._characters_left -= len(text)
        return "".join([*html, visible(text[done:])])

    def _is_unsourced(self, kind: str | None, text: str) -> bool:
        if kind == "word":
            return text in self._names and _folded(text) not in self._words
        if kind == "number":
            return not _values_of(text) & self._numbers
        return kind == "date" and not any(
            (years := self._years.get((month, day))) and (year is None or years & {year, None})
            for year, month, day in _readings_of(text)
        )

    @cached_property
    def _text(self) -> str:
        return "\n".join(texts_in(self._sources))

    @cached_property
    def _words(self) -> set[str]:
        # Latin runs too, since Chinese and Japanese put no space around a foreign name.
        text = _folded(" ".join(set(self._text.split())))
        return {*re.findall(WORD, text), *re.findall("[a-z]+", text)}

    @cached_property
    def _numbers(self) -> set[str]:
        written = set(re.findall(NUMBER, self._text))
        written |= {part for one in written if not re.search(r",\d{3}\b", one) for part in one.split(",")}  # CSV.
        spelt = {number for word, number in SPELT_OUT.items() if word in self._words}
        return spelt.union(*map(_values_of, written))

    @cached_property
    def _years(self) -> dict[tuple[int, int], set[int | None]]:
        years: dict[tuple[int, int], set[int | None]] = {}
        for written in set(re.findall(DATE, self._text)):
            for year, month, day in _readings_of(written):
                years.setdefault((month, day), set()).add(year)
        return years


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _names_in(text: str) -> Iterator[str]:
    """Yield the capitalised words, but not one that is capitalised only because it starts a sentence or a title."""
    prose = re.sub(r"^(?:#+ .*|\*\*[^*\n]+\*\*:?)$|```[^`]*```", "", text, flags=re.MULTILINE)
    for sentence in re.split(r"(?<!Dr)(?<!Mr)(?<!Ms)(?<!Mrs)[.!?:](?!\w)|[\n|“]|(?<!\S)\"", prose):
        words = re.findall(r"[^\W_]+", sentence)
        capitalised = [len(word) > 1 and word[0].isupper() for word in words]
        if words and not (capitalised[1:2] == [True] and not OPENERS.fullmatch(words[0].lower())):
            capitalised[0] = False
        yield from (word for word, is_name in zip(words, capitalised, strict=True) if is_name)


def _values_of(number: str) -> set[str]:
    """Read a number both ways, `1,200.50` and `1.200,50`, without its idle zeros."""
    if not number.isascii():
        number = "".join(str(unicodedata.decimal(one, one)) for one in number)
    if number.isdecimal():
        return {number.lstrip("0") or "0"}
    values = set()
    for thousands, point in (",.", ".,"):
        if found := re.fullmatch(rf"(\d+(?:[{thousands}]\d{{3}})*)(?:[{point}](\d+))?", number):
            whole, fraction = found[1].replace(thousands, "").lstrip("0") or "0", (found[2] or "").rstrip("0")
            # Nobody writes 1 as `1,000`, or 1.2 as `1,200`.
            if not (point == "," and len(found[2] or "") == 3):
                values.add(f"{whole}.{fraction}" if fraction else whole)
    return values or {number}


def _readings_of(date: str) -> list[Date]:
    numbers = [int(one) for one in re.findall(r"\d+", date)]
    if month := re.search(MONTH, date):
        return [(numbers[1] if numbers[1:] else None, MONTHS.index(_folded(month[0])[:3]) + 1, numbers[0])]
    first, second, third = numbers
    return [(first, second, third)] if first > 99 else [(third, first, second), (third, second, first)]
