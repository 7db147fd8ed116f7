"""What a person says about a file of calls. Nothing here needs a database, so `init` can use it without a site."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judges.importers.spellings import Decimal, Order
from judges.importers.tables import Table

PARTS = ("input", "context", "output", "grounding", "url")
DIGESTS = ("fingerprint", "prompt_sha256", "order_digest")
# A call's fields that a column of the same name maps itself to.
SELF_MAPPING = (
    *("id", "cell", "model", "mode", "scores", "at", "critique", "quotes", "error", "producer", "group"),
    *("tags", "checks", "absence", "retry_of", "probe", "picked", *PARTS, *DIGESTS),
)
# Many files have columns of these names that mean something else, so only --map reads them. No row's id covers them.
ON_REQUEST = ("trace_id", "usage")


@dataclass(frozen=True)
class Options:
    model: str | None = None
    mode: str | None = None
    fingerprint: str | None = None
    maps: Mapping[str, str] = field(default_factory=dict)
    dates: Order | None = None
    decimal: Decimal | None = None
    join: Table | None = None
    join_on: str | None = None
    url: str | None = None
    this_judge_only: bool = False  # For a file with a row for each judge: leave out the rows of other models.
