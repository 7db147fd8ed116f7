"""A dry run of a file of labels. Each part is stored and rolled back, so that none holds the surface for long."""

from collections.abc import Callable, Mapping, Sequence

from certification.evidence.frame_rows import Frame
from certification.imports.duplicates import VoteKey, renewed_by
from certification.imports.raters import find_reviewers
from certification.imports.ratings import Rated
from certification.imports.storing import Store, batches_of, votes_of
from certification.labels.saving import lock_surface
from certification.lifecycle.candidacies import candidacy_of
from certification.models import LabelImport
from core import limits
from core.locks import rolled_back


def rehearse(store: Store, rated: Sequence[Rated], names: Mapping[str, str], progress: Callable[[], None]) -> None:
    """Fill in the store's result, and keep nothing. `names` gives each rater's user."""
    sources, renewed = list[LabelImport](), _renewed(store, rated, names)
    for part in _parts(rated, Frame(candidacy_of(store.cell))):
        with rolled_back():
            lock_surface(store.cell.surface_id)  # Before adding a user takes the ledger's lock.
            users, store.result.added = find_reviewers(names.values(), store.options, actor=store.recorder.actor)
            store.put_back(sources, users.values())
            if part:
                store.add(votes_of(part, names, users), renewed)
                store.recount()
            store.conclude()
            sources = list(store.stored_sources())
        progress()


def _renewed(store: Store, rated: Sequence[Rated], names: Mapping[str, str]) -> set[VoteKey]:
    """Find the held labels that the import would give afresh. Its batches decide that, and not these parts."""
    with rolled_back():
        users, _ = find_reviewers(names.values(), store.options, actor=store.recorder.actor)
    return {key for batch in batches_of(rated) for key in renewed_by(votes_of(batch, names, users))}


def _parts(rated: Sequence[Rated], frame: Frame) -> list[list[Rated]]:
    """Cut the labels into parts. The frame's first rows come last, since what counts is read from that part."""
    places = {row.response_id: row.position for row in frame}
    in_order = sorted(rated, key=lambda one: places.get(one.label.response_id, len(places)))
    parts = list(batches_of(in_order)) or [[]]
    # Whether labels repeat a judge is told from their part alone, so none may be small.
    if len(parts) > 1 and len({one.label.response_id for one in parts[-1]}) < limits.BATCH_CALLS / 2:
        parts[-2:] = [parts[-2] + parts[-1]]
    return parts[::-1]
