"""What a person says about a file of labels."""

from core.validation import Strict
from judges.scales import Scale

EVERY_DIMENSION = ""


class LabelOptions(Strict):
    maps: dict[str, str] = {}
    reviewer: str | None = None  # Whose labels they are, where the file does not say.
    raters: dict[str, str] = {}  # Which user each of the file's raters is, where their names differ.
    add_reviewers: bool = False
    scales: dict[str, Scale] = {}  # The scale that people used, by dimension, where it is not the judge's.
    majority: bool = False
    attested: bool = False  # The importer's word that people made the labels, so that none is held.

    def scale_for(self, dimension: str) -> Scale | None:
        return self.scales.get(dimension) or self.scales.get(EVERY_DIMENSION)
