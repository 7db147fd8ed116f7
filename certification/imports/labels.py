"""Importing labels that a team already has. They count only where a frame draws their response."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext

from django.db import transaction

from certification.imports.columns import find_layout
from certification.imports.copies import refuse_copied_scores
from certification.imports.duplicates import Vote
from certification.imports.options import LabelOptions
from certification.imports.raters import find_reviewers, name_reviewers
from certification.imports.ratings import Rated, read_ratings
from certification.imports.storing import ImportedLabels, Store
from certification.stats import load_libraries
from core import limits
from core.models import User
from judges.importers.recording import Recorder
from judges.importers.tables import Table
from judges.models import Cell, Import


def import_labels(
    table: Table,
    cell: Cell,
    options: LabelOptions,
    *,
    actor: str,
    dry_run: bool = False,
    key: str | None = None,
    progress: Callable[[], None] = lambda: None,
) -> ImportedLabels:
    """Import a file of labels. It is read whole first, since its scale and its raters are facts about all of it."""
    layout, result = find_layout(table, cell.identity.dimensions, options.maps), ImportedLabels()
    rated = read_ratings(table, cell, layout, options, result.refused)
    if not options.attested:
        refuse_copied_scores(rated)
    names = name_reviewers(rated, options)
    settings = options.model_dump(mode="json", exclude_defaults=True, exclude_none=True) | {"maps": layout.fields}
    recorder = Recorder(Import.Kind.LABELS, cell, table, settings, actor=actor, key=key)
    load_libraries()
    # What counts depends on the batches before, so a dry run keeps them all until its end.
    with transaction.atomic() if dry_run else nullcontext():
        with transaction.atomic():
            users, result.added = find_reviewers(list(names.values()), options, actor=actor)
        store = Store(cell, options, recorder, result)
        with recorder.running(result):
            for batch in _batches(rated, {rater: users[name] for rater, name in names.items()}):
                store.add(batch)
                progress()
        result.outvoted = recorder.counts["outvoted"]
        result.held, result.warnings = store.held(), list(store.warnings())
        if dry_run:
            transaction.set_rollback(True)
            result.import_id = None
    return result


def _batches(rated: Sequence[Rated], reviewers: Mapping[str, User]) -> Iterator[list[Vote]]:
    """Cut the labels into batches that keep all of a response's together, since they may outvote each other."""
    by_response = defaultdict(list)
    for rater, label, _ in rated:
        by_response[label.response_id].append(Vote(reviewers[rater], label))
    groups = list(by_response.values())
    for start in range(0, len(groups), limits.BATCH_CALLS):
        yield [one for group in groups[start : start + limits.BATCH_CALLS] for one in group]
