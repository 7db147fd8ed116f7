import pytest

from certification.imports.scales import ColumnReader, parse_scales
from certification.models import Label
from core.errors import Refusal
from judges.contracts.schema import Dimension
from tests.support.contracts import CELL, GRADE, OK, TONE, call


def number(low, high, mark):
    return GRADE | {"scale": {"type": "number", "min": low, "max": high, "pass_at_least": mark}}


def read(dimension, values, stated=None):
    reader = ColumnReader("human", Dimension.model_validate(dimension), stated)
    answers = [reader.read(value) for value in values.split()]
    reader.check_scale()
    return " ".join("refused" if isinstance(answer, Refusal) else answer for answer in answers)


@pytest.mark.parametrize(
    ("dimension", "values"),
    [
        (number(0, 1, 0.5), "1 1 1 4"),
        (OK, "1 2 1"),
        (GRADE, "0 1 2 3 4"),
        (GRADE, "2 9 4"),
        (number(0, 10, 5), "1 4 5"),
        (number(0, 100, 70), "0.2 1"),
        (number(0, 5, 3), "0 1 1"),
        (TONE, "good bad pass"),
    ],
)
def test_a_column_on_another_scale_is_refused_whole(dimension, values):
    with pytest.raises(Refusal, match="People seem to have used another"):
        read(dimension, values)


def test_a_typo_costs_only_its_row():
    assert read(GRADE, "44 " + "1 5 " * 50).startswith("refused fail pass")
    assert read(GRADE, "meh 1 2") == "refused fail fail"


@pytest.mark.parametrize(
    ("scale", "passing", "values", "answers"),
    [
        ("1..4", "3..4", "1 2,5 3.0 4 5 unsure", "fail fail pass pass refused unsure"),
        ("1..4", "1..2", "1 2 3", "pass pass fail"),
        ("-1..1", "1", "-1 0 1", "fail fail pass"),
        ("bad, fair,good", "fair,good", "Bad FAIR so-so", "fail pass refused"),
    ],
)
def test_peoples_scale_can_be_stated(scale, passing, values, answers):
    assert read(OK, values, parse_scales([scale], [passing])[""]) == answers


@pytest.mark.parametrize(
    ("scales", "passing"),
    [(["1..4"], []), ([], ["3..4"]), (["1..4"], ["3"]), (["1..4"], ["1..4"]), (["1..x"], ["1"]), (["a,b"], ["c"])],
)
def test_a_scale_that_says_too_little_is_refused(scales, passing):
    with pytest.raises(Refusal) as refused:
        parse_scales(scales, passing)
    assert refused.value.code == "invalid_scale"


def test_the_command_stores_nothing_until_the_scale_is_stated(api, reported, cli, tmp_path):
    (file := tmp_path / "labels.csv").write_text("id,ok,grade\ncall-0,4,3\ncall-1,1,2\n")
    command = ("import-labels", file, "--cell", CELL, "--reviewer", api.user("rev").name)
    code, printed = cli(*command)
    assert (code, "--scale ok=" in printed, Label.objects.count()) == (1, True, 0)
    assert "which is no dimension" in cli(*command, "--scale", "okk=1..4", "--pass", "3..4")[1]
    assert cli(*command, "--scale", "ok=1..4", "--pass", "ok=4")[0] == 0
    assert list(Label.objects.order_by("id").values_list("value", flat=True)) == ["pass", "pass", "fail", "fail"]


def test_the_judges_own_scores_do_not_become_labels_under_another_pass_mark(api, label):
    api.apply(dimensions=[GRADE])
    grades = [1, 2, 3, 4, 5, 5, 5, 5] * 5
    api.report([call(n, scores={"grade": grade}) for n, grade in enumerate(grades)])
    content = "id,grade\n" + "".join(f"call-{n},{grade}.0\n" for n, grade in enumerate(grades))
    stricter = parse_scales(["1..5"], ["4..5"])
    with pytest.raises(Refusal, match=r"40 of 40 .* own scores"):
        label(content, scales=stricter)
    assert label(content, dry_run=True).held == 40
    assert label(content.replace(",5.0", ",4.0", 2), scales=stricter, dry_run=True).new == 40
    assert label(content, scales=stricter, attested=True).new == 40
