import pytest

from judgecert_client import FakeServer, Judgement
from tests.client.support import REQUEST, Script, cell_asking, ending

SCALE = {"type": "number", "min": 0, "max": 1}
HIGH = cell_asking("high", 3, scale=SCALE | {"pass_at_least": 0.7})
LOW = cell_asking("low", 3, scale=SCALE | {"pass_at_most": 0.2})


def reflect(cells, *drafts):
    """Each draft is its own scores, in the order of the cells."""

    def judge(cell, response):
        return Judgement({cell.dimensions[0].name: response.output[cells.index(cell)]}, cell.model, "Again.")

    with FakeServer(*cells).client() as client:
        return ending(client.reflect_all([(cell, judge) for cell in cells], REQUEST, Script(*drafts)))


@pytest.mark.parametrize(
    ("cell", "scores", "delivered", "reason"),
    [
        (HIGH, [0.05, 0.69, 0.95], 0.95, "passed"),
        (HIGH, [0.05, "0.4", 0.5, 0.6], 0.6, "retries_exhausted"),
        (HIGH, [0.05, 0.69, 0.3], 0.69, "repeated"),
        (HIGH, [0.5, "0.50"], 0.5, "repeated"),
        (HIGH, [0.5, 7], 0.5, "unscored"),
        (LOW, [0.9, 0.3, 0.1], 0.1, "passed"),
        (LOW, [0.3, 0.9], 0.3, "repeated"),
    ],
)
def test_coming_nearer_to_the_pass_mark_is_progress(cell, scores, delivered, reason):
    assert reflect([cell], *([score] for score in scores)) == ([delivered], reason, reason != "passed", len(scores))


def test_a_small_gain_does_not_excuse_a_larger_loss():
    assert reflect([HIGH, LOW], [0.1, 0.3], [0.2, 0.9]) == ([0.1, 0.3], "repeated", True, 2)


def test_a_near_miss_on_another_dimension_is_no_gain():
    drafts = [[0.1, 0.1], [0.9, 0.21], [0.1, 0.1], [0.9, 0.21]]
    assert reflect([HIGH, LOW], *drafts) == (drafts[0], "retries_exhausted", True, 4)
