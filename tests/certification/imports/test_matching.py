import pytest

from certification.imports.texts import same_text
from tests.support.contracts import call


@pytest.fixture
def numbered(api):
    api.apply()
    api.report([call(n, id=str(n)) for n in range(4)])


@pytest.mark.parametrize("column", ["output", "What the bot said"])
def test_a_row_whose_text_contradicts_its_id_is_refused(numbered, label, column):
    result = label(f"id,{column},ok\n1,good reply 0,pass\n2,bad reply 1,fail\n3,bad reply 3,fail\n")
    assert (result.new, result.refused.total) == (1, 2)
    assert "output is 'good reply 0', but the call '1' has 'bad reply 1'" in result.refused.lines()[0]


def test_the_input_is_checked_too(numbered, label):
    assert "The row's input is 'question 2'" in label("id,input,ok\n1,question 2,pass\n").refused.lines()[0]


def test_reference_answers_contradict_nothing(numbered, label):
    assert label("id,gold,ok\n0,good reply 0,pass\n1,the right reply,fail\n2,good reply 2,pass\n").new == 3


def test_a_call_that_was_imported_from_another_column_still_matches(numbered, label):
    assert label("id,output,answer,ok\n1,the judge's own words,bad reply 1,fail\n").new == 1


def test_without_its_ids_the_file_is_matched_by_the_parts_that_it_has(api, numbered, label):
    api.report([call(9, output="good reply 2")])
    result = label("id,output,ok\n1,good reply 0,pass\n2,good reply 2,pass\n", maps={"id": ""})
    assert (result.new, result.refused.lines()) == (1, ["line 3: Several responses have the row's text."])


def test_ids_are_read_as_a_spreadsheet_left_them(numbered, label):
    result = label("id,ok\n1.0,fail\n1.23457E+17,pass\n")
    assert (result.new, "was rounded by a spreadsheet" in result.refused.lines()[0]) == (1, True)


@pytest.mark.parametrize(
    ("shown", "stored", "same"),
    [
        (" Yes,\r\nit  is. ", "yes, it\nis.", True),
        ("It arrived on…", "It arrived on Monday.", True),
        ("It arrived", "It arrived on Monday.", False),
        ("...", "It arrived.", False),
        ("42.0", "42", True),
        ("'=1+1", "=1+1", True),
        ("{'b': 1, 'a': 2}", {"a": 2, "b": 1}, True),
        ("Hello", [{"role": "user", "content": "Hello"}], True),
        ([{"role": "user", "content": "Bye"}], [{"role": "user", "content": "Hello"}], False),
    ],
)
def test_a_text_survives_what_tools_do_to_it(shown, stored, same):
    assert same_text(shown, stored) is same


def test_a_call_id_beside_a_tools_own_is_the_one_that_is_read(numbered, label):
    assert label("id,call_id,ok\n900,1,fail\n").new == 1
