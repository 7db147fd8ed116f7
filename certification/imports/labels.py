"""Importing labels that a team already has. They count only where a frame draws their response."""

from collections.abc import Callable

from django.db import transaction

from certification.imports.columns import find_layout
from certification.imports.copies import refuse_copied_scores
from certification.imports.options import LabelOptions
from certification.imports.raters import find_reviewers, name_reviewers
from certification.imports.ratings import read_ratings
from certification.imports.rehearsing import rehearse
from certification.imports.storing import ImportedLabels, Store, batches_of, spot_checks_last, votes_of
from certification.stats import load_libraries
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
    store, rated = Store(cell, options, recorder, result), spot_checks_last(rated, cell.surface_id)
    load_libraries()
    if dry_run:
        rehearse(store, rated, names, progress)
        return result
    with transaction.atomic():
        users, result.added = find_reviewers(names.values(), options, actor=actor)
    with recorder.running(result):
        for batch in batches_of(rated):
            store.add(votes_of(batch, names, users))
            store.recount()
            progress()
    store.conclude()
    return result
