"""No way of choosing which responses to label may flatter a prompt that is written afterwards."""

import pytest
from django.db import transaction

from certification.labels.saving import NewLabel, save_labels
from certification.models import FrameRow
from judges.cells import find_cell
from judges.models import Response
from tests.support.contracts import CELL, OK, call, calls, truth

OTHER = "other/refunds/policy/reply"
STRICT = {"min_catch": 0.7}


def is_missed(number):
    return number % 4 == 1


def half_blind(count=400, **fields):
    return [call(n, flagged=n % 2 == 1 and not is_missed(n), **fields) for n in range(count)]


@transaction.atomic
def import_labels(api, wanted):
    cell = find_cell(CELL)
    picked = [one for one in Response.objects.all() if wanted(int(one.parts["input"].split()[1]))]
    labels = [NewLabel(one.pk, cell.identity.dimensions[0], truth(one.parts)) for one in picked]
    save_labels(cell.surface, labels, reviewer=api.user("rev2"), source="import", actor="ops")


def edit_the_prompt(api, traffic, cell=CELL, **changes):
    api.apply(prompt="Check it.\n", policy=STRICT, **changes)
    fingerprint = api.status(cell)["fingerprint"]
    api.report([one | {"fingerprint": fingerprint} for one in traffic])
    return api.status(cell)


@pytest.fixture
def half_blind_judge(api):
    api.apply(policy=STRICT)
    api.report(half_blind())


def test_labelling_only_the_mistakes_does_not_drop_them_from_the_next_frame(api, half_blind_judge):
    import_labels(api, is_missed)
    status = edit_the_prompt(api, half_blind())
    assert status["soak"]["hand_picked"] == 100
    assert "100 responses were picked by hand" in api.browser("lead").get(f"/cells/{CELL}/soak-approval").text
    api.approve()
    assert api.label_rows(400)["state"] == "rejected"


@pytest.mark.parametrize("changes", [{}, {"judge": "other"}, {"dimensions": [OK | {"name": "fine"}]}])
def test_a_prompt_that_memorised_the_labels_answers_for_the_judge_of_their_time(api, half_blind_judge, changes):
    import_labels(api, lambda number: True)
    cell, name = OTHER if "judge" in changes else CELL, "fine" if "dimensions" in changes else "ok"
    edit_the_prompt(api, [call(n, cell=cell, scores={name: n % 2 == 0}) for n in range(400)], cell, **changes)
    api.approve(cell)
    assert api.label_rows(400, cell)["state"] == "rejected"


def test_fresh_traffic_avoids_them(api, half_blind_judge):
    import_labels(api, lambda number: True)
    assert edit_the_prompt(api, calls(start=1000))["soak"]["hand_picked"] == 0
    api.approve()
    api.label_rows()
    assert api.sign().json()["labels"]["hand_picked"] == 0


def test_successes_imported_into_a_reviewed_prefix_leave_with_its_mistakes(api, half_blind_judge):
    import_labels(api, lambda number: not is_missed(number))
    api.approve()
    api.label_rows(100)
    reviewed = set(FrameRow.objects.filter(position__lt=80).values_list("response", flat=True))
    edit_the_prompt(api, half_blind())
    api.approve()
    assert not FrameRow.objects.filter(candidacy__current=True, response__in=reviewed).exists()
    assert api.label_rows(400)["state"] == "rejected"


def test_a_random_draw_from_a_chosen_part_of_the_traffic_is_hand_picking(api, half_blind_judge):
    chosen = [call(n, cell=OTHER) for n in range(400) if is_missed(n) or n % 10 == 0]
    api.apply(judge="other", prompt="A second look at the doubtful.")
    api.report(chosen)
    api.approve(OTHER)
    api.label_rows(140, OTHER)
    assert edit_the_prompt(api, half_blind())["soak"]["hand_picked"] == 140
