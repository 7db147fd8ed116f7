import pytest

from judges.importers.rows import flattened, in_a_list, lookup, reaches

CHAT = [{"role": "user" if turn % 2 else "assistant", "content": f"turn {turn}"} for turn in range(1, 7)]
ROW = {
    "chat": CHAT,
    "none": [],
    "a.b": {"c": [[1, 2]]},
    "json": '[{"rating": 5}]',
    "repr": "{'ok': True, 'why': ['It\\'s fine.']}",
    "numpy": """[{'n': array([1, 2]), 'at': datetime.date(2026, 1, 1), 'x': -0.5}\n {'text': ['a b' "c' 'd"]}]""",
    "prose": "['unclosed",
    "brackets": "[[2]]",
}


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("chat.0.content", "turn 1"),
        ("chat.last.content", "turn 6"),
        ("chat.all.role", ["user", "assistant"] * 3),
        ("chat.all", CHAT),
        ("a.b.c.0.1", 2),
        ("json.0.rating", 5),
        ("json", '[{"rating": 5}]'),
        ("repr.ok", True),
        ("numpy.0", {"n": [1, 2], "at": "datetime.date(2026, 1, 1)", "x": -0.5}),
        ("numpy.1.text", ["a b", "c' 'd"]),
        ("repr.why.all", ["It's fine."]),
        *((path, None) for path in ("chat.6", "chat.role", "none.last", "none.all", "prose.0", "brackets.0")),
    ],
)
def test_a_path_reaches_into_lists_and_into_cells_that_spell_them_out(path, value):
    assert lookup(ROW, path) == value


def test_every_listed_column_can_be_looked_up():
    columns = dict(flattened(ROW))
    assert {"chat.2.role", "chat.last.content", "json.0.rating", "repr.why.0"} <= columns.keys()
    assert {column: lookup(ROW, column) for column in columns} == columns
    assert [in_a_list(column) for column in ("chat", "repr.ok", "chat.0.role")] == [False, False, True]


def test_a_path_beyond_the_listed_items_is_still_known():
    columns = dict(flattened(ROW))
    assert [reaches(path, columns) for path in ("chat.5.role", "chat.all", "chat.5.name")] == [True, True, False]


def test_a_list_of_tags_does_not_become_tags_of_the_call():
    assert [column for column, _ in flattened({"tags": ["smoke"], "checks": {"short": True}})] == [
        "tags",
        "checks",
        "checks.short",
    ]
