import pytest

from certification.evidence import frame_rows
from certification.evidence.dossier import Dossier
from certification.evidence.frame_rows import Frame
from certification.models import Candidacy, FrameRow
from tests.support import contracts


@pytest.fixture
def candidacy(api, monkeypatch):
    monkeypatch.setattr(frame_rows, "FIRST_LOAD", 4)
    api.to_review([contracts.call(number, group=f"group-{number // 2}") for number in range(200)])
    return Candidacy.objects.get()


def test_a_frame_reads_as_a_list_of_its_rows_would_from_any_start(candidacy):
    stored = FrameRow.objects.order_by("position")
    rows = [(*row,) for row in stored.values_list(*frame_rows.FramedCall._fields[:-1], "response__digest")]
    assert list(Frame(candidacy)) == rows
    for which in (0, 4, -1, slice(0), slice(3, 40), slice(150, 900), slice(None, None, -7)):
        assert Frame(candidacy)[which] == rows[which]
    with pytest.raises(IndexError):
        Frame(candidacy)[len(rows)]


def test_groups_are_numbered_as_they_appear_whichever_row_is_asked_for_first(candidacy):
    dossier = Dossier(candidacy)
    backwards = [dossier.counted_row(row)["group"] for row in reversed(dossier.frame)]
    assert list(dict.fromkeys(reversed(backwards))) == list(range(100))


def test_the_next_item_leaves_the_rest_of_the_frame_unread(api, candidacy, django_assert_max_num_queries):
    api.token("rev")
    with django_assert_max_num_queries(20) as made:
        api.next_item()
    assert sum("position >=" in query["sql"] for query in made.captured_queries) == 1
