import pytest

from judges.contracts.schema import Dimension
from tests.support.contracts import GRADE, OK, TONE


@pytest.mark.parametrize(
    ("dimension", "readings"),
    [
        (
            OK,
            [
                (True, True),
                ("No", False),
                (" yes ", True),
                (0, False),
                (1.0, True),
                (2, None),
                (None, None),
                ("", None),
            ],
        ),
        (GRADE, [(1, 1), ("5", 5), (6, None), (float("nan"), None), ("NaN", None), (True, None), (10**400, None)]),
        (GRADE, [("3.5", 3.5), ("1_0", None), ([4], None), ("4/5", None)]),
        (TONE, [("PASS", "pass"), (" pass ", "pass"), ("passfail", None), ("not pass", None), (None, None)]),
    ],
)
def test_a_score_is_read_or_unscored_and_never_clamped(dimension, readings):
    scale = Dimension.model_validate(dimension).scale
    assert [scale.read(raw) for raw, _ in readings] == [score for _, score in readings]


def test_the_pass_mark_itself_passes_in_either_direction():
    for key, failing in (("pass_at_least", 2.9), ("pass_at_most", 3.1)):
        scale = Dimension.model_validate(GRADE | {"scale": {"type": "number", "min": 1, "max": 5, key: 3}}).scale
        assert (scale.fails(3), scale.fails(failing)) == (False, True)
