"""Gathering what makes a call suspect, and picking a candidacy's key outliers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import QuerySet

from certification.evidence.frames import approved_calls
from certification.models import Candidacy, Outlier
from certification.stats.outliers import Features, Suspect, most_suspect
from certification.stats.soak import WINDOW, step_of
from core.validation import nested_values
from judges.models import Call, Identity, Use, body_of, parts_in
from judges.scales import NumberScale

POOL = 5000  # Outliers are sought among this many calls, drawn at random.

Opinions = dict[tuple[int, str], Counter[bool]]


def pick_outliers(candidacy: Candidacy) -> None:
    """Bring the candidacy's outliers up to the number that its terms ask for."""
    picked = candidacy.outlier_set.values_list("response_id", flat=True)
    if (wanted := candidacy.terms.policy.key_outliers - len(picked)) > 0:
        pool = approved_calls(candidacy).exclude(response_id__in=picked)
        Outlier.objects.bulk_create(find_outliers(candidacy, pool, wanted))


def find_outliers(candidacy: Candidacy, pool: QuerySet[Call], how_many: int) -> list[Outlier]:
    """Find the most suspect of the pool's first calls. None is saved."""
    return [
        Outlier(
            candidacy=candidacy,
            response_id=call.response_id,
            call=call,
            flagged=candidacy.identity.flagged(call.scores),
            kind=suspect.kind,
            score=suspect.score,
            detail=suspect.detail,
            turn=call.response.draw % candidacy.method.min_labels,  # Among the labels that every review needs.
        )
        for call, suspect in suspects(candidacy.identity, pool, how_many)
    ]


def suspects(identity: Identity, pool: QuerySet[Call], how_many: int) -> list[tuple[Call, Suspect]]:
    calls = {call.pk: call for call in pool.select_related("response").defer("response__body")[:POOL]}
    found = most_suspect(features(identity, list(calls.values())), how_many)
    return [(calls[suspect.key], suspect) for suspect in found]


def features(identity: Identity, calls: Sequence[Call]) -> list[Features]:
    opinions = _other_opinions(calls)
    return [_features(identity, call, opinions) for call in calls]


def _features(identity: Identity, call: Call, opinions: Opinions) -> Features:
    flagged = identity.flagged(call.scores)
    others = {
        d.name: opinions[call.response_id, d.question_digest] for d in identity.dimensions if d.name in call.scores
    }
    quotes, missing_quotes = _count_quotes(call) if "quotes" in call.judge_text else (0, 0)
    return Features(
        key=call.pk,
        flagged=bool(flagged),
        pattern=_pattern(identity, call.scores),
        length=call.response.length,
        failed_checks=[name for name, passed in call.metadata.get("checks", {}).items() if not passed],
        second_opinions=[(votes[name not in flagged], votes.total()) for name, votes in others.items()],
        quotes=quotes,
        missing_quotes=missing_quotes,
    )


def _count_quotes(call: Call) -> tuple[int, int]:
    """Count the judge's quotes, and those of them that are not in the response."""
    parts = parts_in(body_of(call.response_id))
    if parts["output"] is None:  # Behind a url, there is nothing to search.
        return 0, 0
    quotes, text = _phrases([call.judge_text["quotes"]]), "\n".join(_phrases(parts.values()))
    return len(quotes), sum(quote.strip("\"'“”‘’.… ") not in text for quote in quotes)  # noqa: RUF001


def _other_opinions(calls: Sequence[Call]) -> Opinions:
    """For each response and question, how many other calls flagged it (True) and passed it (False)."""
    own = {call.pk for call in calls}
    others = Call.objects.filter(response_id__in=[c.response_id for c in calls], use__in=[Use.EVIDENCE, Use.REPEAT])
    rows = [row for row in others.values_list("id", "response_id", "identity_id", "scores") if row[0] not in own]
    identities = Identity.objects.in_bulk({row[2] for row in rows})
    opinions: Opinions = defaultdict(Counter)
    for _, response, identity, scores in rows:
        for dimension in identities[identity].dimensions:
            if dimension.name in scores:
                opinions[response, dimension.question_digest][dimension.scale.fails(scores[dimension.name])] += 1
    return opinions


def _pattern(identity: Identity, scores: dict[str, Any]) -> tuple[Any, ...]:
    """The scores, with numbers in tenths of their scale so that near ones count as the same."""
    pattern = []
    for dimension in identity.dimensions:
        scale, score = dimension.scale, scores.get(dimension.name)
        if isinstance(scale, NumberScale) and score is not None:
            score = step_of(score, scale.min, scale.max) // WINDOW
        pattern.append(score)
    return tuple(pattern)


def _phrases(values: Iterable[Any]) -> list[str]:
    """All the text in `values`, without regard to case or spacing."""
    leaves = (leaf for value in values for leaf in nested_values(value) if isinstance(leaf, str | int | float))
    return [phrase for leaf in leaves if (phrase := " ".join(str(leaf).casefold().split()))]
