from dataclasses import replace

import pytest
from django.db import connection

from certification.imports.options import LabelOptions
from certification.models import Label, LabelImport
from core import limits
from core.models import LedgerEntry, User
from judgecert.uploads.plans import Labels, Plan
from judgecert.uploads.running import Run
from judgecert.uploads.storage import Paths
from judges.models import Call, Import
from tests.support.contracts import CELL, calls, truth
from tests.support.labels import labels_csv

RATERS = {"labels.ok@ann": "a", "labels.ok@bob": "b", "labels.ok@cy": "c"}


@pytest.fixture
def in_parts(api):
    """A part is as long as the budget of labels, as it is by default."""
    api.to_review(calls(230), policy={"max_labels": 70})
    api.user("rev")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "BATCH_CALLS", 70)
        yield


def slipping(call, one_in):
    is_bad = (truth(call) == "fail") != (int(call["id"].removeprefix("call-")) % one_in == 0)
    return "fail" if is_bad else "pass"


def three_raters():
    rows = (f"{one['id']},{slipping(one, 7)},{slipping(one, 9)},{slipping(one, 11)}\n" for one in calls(230))
    return "id,a,b,c\n" + "".join(rows)


def stored():
    return [model.objects.count() for model in (Label, LabelImport, Import, LedgerEntry, User)]


@pytest.mark.parametrize(
    ("content", "options", "figure"),
    [
        (labels_csv(calls(230)), {"attested": True}, "counted"),
        (labels_csv(calls(230), lambda call: slipping(call, 8)), {}, "counted"),
        (three_raters(), {"maps": RATERS, "add_reviewers": True}, "opened"),
        (three_raters(), {"maps": RATERS, "add_reviewers": True, "majority": True}, "outvoted"),
        ("id,ok\nnobody,pass\n", {}, "refused"),
    ],
    ids=["attested", "one rater", "three raters", "a majority", "no label"],
)
def test_a_dry_run_in_parts_says_what_the_import_then_does(in_parts, label, content, options, figure):
    before = stored()
    rehearsal = label(content, dry_run=True, **options)
    assert stored() == before
    real = label(content, **options)
    assert getattr(real, figure)
    assert rehearsal.refused.lines() == real.refused.lines()
    assert rehearsal == replace(real, import_id=None, refused=rehearsal.refused)


def test_a_copy_of_the_judge_is_held_whole_though_its_last_few_rows_could_not_show_it(in_parts, label):
    rehearsal = label(labels_csv(calls(215)), dry_run=True)
    assert rehearsal.held == label(labels_csv(calls(215))).held == 215
    assert [warning.split()[0] for warning in rehearsal.warnings] == ["215", "215"]


def test_attesting_a_held_file_is_foreseen_though_no_part_repeats_all_of_it(in_parts, label):
    label(labels_csv(calls(230)))
    rehearsal, real = (label(labels_csv(calls(230)), attested=True, dry_run=dry) for dry in (True, False))
    assert (rehearsal.warnings, rehearsal.counted) == (real.warnings, real.counted)
    assert "attested that people made 230" in real.warnings[0]


@pytest.mark.parametrize("attested", [True, False])
def test_a_held_file_with_rows_added_is_foreseen(in_parts, label, attested):
    assert label(labels_csv(calls(140))).held == 140
    rehearsal, real = (label(labels_csv(calls(230)), attested=attested, dry_run=dry) for dry in (True, False))
    assert (rehearsal.new, rehearsal.duplicates) == (real.new, real.duplicates) == (90, 140)
    assert (rehearsal.held, rehearsal.counted) == (real.held, real.counted)
    assert rehearsal.warnings[-1] == real.warnings[-1]


def test_disputes_that_an_attestation_opens_are_counted_once(in_parts, label):
    label(labels_csv(calls(230), lambda call: slipping(call, 5)), reviewer="rev2")
    unframed = Call.objects.exclude(response__framerow__position__lt=140).values_list("given_id", flat=True)
    early = [one for one in calls(230) if one["id"] in unframed][:70]
    assert label(labels_csv(early)).held == len(early)
    rehearsal, real = (label(labels_csv(early + calls(230)), attested=True, dry_run=dry) for dry in (True, False))
    assert rehearsal.opened == real.opened == 46


def test_an_uploads_check_lets_other_jobs_run_between_the_parts(in_parts, api, tmp_path):
    (file := tmp_path / "labels.csv").write_text(labels_csv(calls(230)))
    plan, reports = Plan(labels=[Labels(cell=CELL, options=LabelOptions(reviewer="rev"))]), []
    Run(plan, Paths(file, None), api.user("ops"), reports.append).rehearse()
    assert len(reports) == 3


def test_nothing_is_held_between_the_parts(in_parts, label):
    depth, between = len(connection.atomic_blocks), []
    label(labels_csv(calls(230)), dry_run=True, progress=lambda: between.append(len(connection.atomic_blocks)))
    assert between == [depth] * 3
