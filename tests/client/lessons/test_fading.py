import pytest

from judgecert_client import Lesson, Slip
from judgecert_client.lessons.fading import REST, Experience, after_job, most_useful_first

OLD, NEW = Slip("old"), Slip("new")
CAME_ANYWAY = Experience(applied=[OLD], made=[OLD], fixed=[OLD])


def after(lessons, job, times=1, **options):
    for _ in range(times):
        lessons = after_job(lessons, job, **options)
    return lessons


@pytest.mark.parametrize(
    ("job", "confidence"),
    [
        (Experience(applied=[OLD], avoided=[OLD]), 0.64),
        (CAME_ANYWAY, 0.42),
        (Experience(applied=[OLD]), 0.6),
        (Experience(avoided=[OLD]), 0.6),
        (Experience(made=[OLD], fixed=[OLD]), 0.6),
    ],
)
def test_confidence_moves_only_when_the_lesson_applied_and_its_slip_was_looked_for(job, confidence):
    [lesson] = after([Lesson(OLD)], job)
    assert lesson.confidence == pytest.approx(confidence)


def test_only_a_slip_that_was_fixed_becomes_a_lesson():
    assert after([], Experience(made=[OLD, NEW], fixed=[NEW])) == [Lesson(NEW)]


def test_a_lesson_is_dropped_below_the_threshold_and_not_learnt_again_at_once():
    assert most_useful_first(after([Lesson(OLD)], CAME_ANYWAY, 2))
    assert most_useful_first(after([Lesson(OLD)], CAME_ANYWAY, 30, drop_below=0))
    dropped, again = after([Lesson(OLD)], CAME_ANYWAY, 3), Experience(made=[OLD], fixed=[OLD])
    assert not any(most_useful_first(after(dropped, again, jobs)) for jobs in range(REST + 1))
    assert after(dropped, again, REST + 1) == [Lesson(OLD)]


def test_a_lesson_whose_slip_has_gone_gives_way_however_sure_it_is():
    lessons = after(after([Lesson(OLD)], Experience(applied=[OLD], avoided=[OLD]), 30), Experience(fixed=[NEW]))
    assert lessons[0].confidence > 0.98
    assert [lesson.slip for lesson in most_useful_first(lessons)] == [NEW, OLD]
