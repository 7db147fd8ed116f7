"""How far cells draw the same spot checks, judged by how far they have lately been sent the same responses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

from core import sql
from judges.models import Call, Cell, Use

SAMPLE = 200  # Of each judge's latest calls.
# The range, as in `newest_call_id`, keeps PostgreSQL to the index of a judge's calls.
LATEST = f"""SELECT id FROM judges_call WHERE identity_id BETWEEN judge.id AND judge.id
    ORDER BY identity_id DESC, id DESC LIMIT {SAMPLE}"""
LATEST_CALLS = """
    SELECT made.cell_id, made.use, made.response_id
    FROM judges_identity judge JOIN judges_call made ON made.id {latest} WHERE judge.id {among}
"""


class Overlap:
    """For each cell, its sampled responses, counted by the set of cells that judged them."""

    def __init__(self, samples: Mapping[int, Counter[frozenset[int]]]) -> None:
        self._samples = samples
        self._in_common: dict[int, Counter[int]] = defaultdict(Counter)
        for cell, sample in samples.items():
            for judged_by, responses in sample.items():
                self._in_common[cell].update(dict.fromkeys(judged_by, responses))

    def paid_by_others(self, cell: int, draws: int, others: Mapping[int, int]) -> float:
        """Estimate how many of a cell's `draws` other cells make too, given how many each of them makes.

        All take the first of their traffic in one order. So on a response that both judge, the cell that draws the
        larger share of its traffic covers the other, and is itself covered in proportion.
        """
        if not draws or not (sample := self._samples.get(cell)):
            return 0
        reach = {
            other: min(1, theirs / draws * self._share(other, cell) / self._share(cell, other))
            for other, theirs in others.items()
            if self._in_common[cell][other]
        }
        covered = sum(n * max(reach.get(other, 0) for other in judged_by) for judged_by, n in sample.items())
        return draws * covered / sample.total()

    def _share(self, cell: int, other: int) -> float:
        """Give the share of a cell's traffic that the other sees too."""
        return self._in_common[cell][other] / (self._in_common[cell][cell] or 1)


def load_overlaps(cells: Collection[Cell]) -> tuple[Overlap, Overlap]:
    """Measure the overlap of these cells' first drafts, and that of their retries."""
    among, judges = sql.among([cell.current_identity_id or 0 for cell in cells])
    latest = sql.run(LATEST_CALLS.format(latest=sql.among_selected(LATEST), among=among), [judges])
    judged_by: dict[tuple[str, int], set[int]] = defaultdict(set)
    calls = Call.objects.filter(sql.one_of("response_id", {response for *_, response in latest}))
    for cell, use, response in [*latest, *calls.values_list("cell_id", "use", "response_id")]:
        judged_by[use, response].add(cell)
    samples: dict[str, dict[int, Counter[frozenset[int]]]] = defaultdict(lambda: defaultdict(Counter))
    for cell, use, response in latest:
        samples[use][cell][frozenset(judged_by[use, response])] += 1
    return Overlap(samples[Use.EVIDENCE]), Overlap(samples[Use.RETRY])
