"""A reading in a few sentences. What was preset or remembered is said once more before it is stored."""

from collections.abc import Iterator, Sequence

from core.prose import listing, shorten
from judgecert.uploads.plans import Calls
from judges.importers.drafting.dimensions import in_words
from judges.importers.drafting.reading import Reading

MODES = {
    "live": "Real traffic, kept whatever the judge said",
    "test": "Tests or hand-picked cases",
    "replay": "A new judge's scores on old responses",
    "probe": "Probe pairs",
}


def understood(reading: Reading, calls: Sequence[Calls]) -> Iterator[str]:
    if calls:
        models = listing(dict.fromkeys(one.model or "the model that each row names" for one in calls))
        rows = MODES[calls[0].mode] if calls[0].mode else "Rows in the mode that each names"
        yield f"{rows}. Scored by {models}."
    for column, scale in {one.column: one.scale for judge in reading.judges for one in judge.dimensions}.items():
        yield f"The judge's score is {shorten(column)!r}: {in_words(scale)}."
    for name, columns in reading.labels.items():
        scale_said = f": {in_words(reading.label_scales[name])}" if name in reading.label_scales else ""
        yield f"People's labels are {listing(repr(shorten(column)) for column in columns)}{scale_said}."
