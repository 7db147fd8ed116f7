"""Refusing a judge's own scores as people's ratings, where another pass mark would hide them from the holds."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from certification.imports.ratings import Rated
from certification.labels.holds import SAMPLE, runs_on
from certification.rules.echoes import is_echo
from certification.rules.truth import Answer
from core.errors import Refusal
from judges.importers.spellings import Ambiguous, read_score
from judges.scales import Scale, Score


def refuse_copied_scores(rated: Sequence[Rated]) -> None:
    columns = defaultdict(list)
    for one in rated:
        columns[one.rater, one.label.dimension.name].append(one)
    for (rater, name), ratings in columns.items():
        sample = ratings[:SAMPLE]
        for (judge, _), scores in runs_on({one.label.response_id for one in sample}, name).items():
            scale = next(dimension.scale for dimension in judge.dimensions if dimension.name == name)
            pairs = [(one, scores[one.label.response_id]) for one in sample if one.label.response_id in scores]
            same = sum(_as_score(one.raw, scale) == score for one, score in pairs)
            agreed = sum((one.label.value != Answer.PASS) == scale.fails(score) for one, score in pairs)
            if is_echo(same, len(pairs)) and not is_echo(agreed, len(pairs)):
                whose = f" by {rater!r}" if rater else ""
                detail = (
                    f"{same:,} of {len(pairs):,} ratings{whose} on {name!r} are the judge's own scores, in "
                    f"{judge.cell.name}, so nothing was imported. Choose people's column, or attest that people "
                    "made them."
                )
                raise Refusal("judges_scores", detail)


def _as_score(raw: Any, scale: Scale) -> Score | None:
    try:
        return scale.read(read_score(raw, scale))
    except Ambiguous:
        return None
