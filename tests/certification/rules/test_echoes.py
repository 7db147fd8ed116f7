import pytest

from certification.rules.echoes import Comparison, find_echoes


@pytest.mark.parametrize(
    ("imports", "echoes"),
    [
        ([(20, 20, 20)], [[0]]),
        ([(19, 19, 19)], []),
        ([(500, 19, 19)], []),
        ([(50, 50, 49)], [[0]]),
        ([(49, 49, 48)], []),
        ([(20, 20, 20), (500, 500, 400)], [[0]]),
        ([(10, 10, 10), (10, 10, 10), (10, 0, 0)], [[0, 1]]),
        ([(10, 10, 10), (20, 10, 10)], []),
        ([(19, 19, 19), (19, 19, 19), (19, 19, 18)], [[0, 1, 2]]),
        ([(10, 10, 10), (10, 10, 10), (10, 10, 8)], [[0, 1]]),
    ],
    ids=[
        "the smallest copy",
        "too few to tell",
        "too few were scored",
        "98% agree",
        "just under 98%",
        "an honest import hides no copy",
        "small ones together",
        "a large one is not pooled",
        "a small one that differs once",
        "a small one that differs twice",
    ],
)
def test_which_imports_repeat_the_judge(imports, echoes):
    """Each import is given as its size, the labels compared, and those that agreed."""
    found = find_echoes(Comparison(number, *figures) for number, figures in enumerate(imports))
    assert [[part.import_id for part in echo.parts] for echo in found] == echoes
