"""Looking at the top of an uploaded file, quickly enough to do so at each change of a menu."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from core.errors import Refusal
from judgecert.uploads.answers import Layout
from judgecert.uploads.models import Upload
from judgecert.uploads.plans import Excerpt
from judgecert.uploads.storage import opened
from judges.importers.drafting.survey import Survey, survey
from judges.importers.joining import Join, joining
from judges.importers.tables import Table

MOST_ROWS = 5000


@dataclass
class Sight:
    """As much of a file as could be read. Where there is `trouble`, there is no survey."""

    table: Excerpt
    joined_columns: list[str] = field(default_factory=list)
    join: Join | None = None
    survey: Survey | None = None
    trouble: Refusal | None = None


@contextmanager
def sighted(upload: Upload, layout: Layout) -> Iterator[Sight]:
    with opened(upload) as paths, ExitStack() as stack:
        sight = Sight(layout.source.excerpt(paths.file, MOST_ROWS))
        try:
            if sight.table.columns and paths.joined:
                sight.joined_columns = (other := Table(paths.joined)).columns
                sight.join = stack.enter_context(joining(sight.table, other, layout.join_on))
            sight.survey = survey(sight.table, sight.join)
        except Refusal as refusal:
            sight.trouble = refusal
        yield sight
