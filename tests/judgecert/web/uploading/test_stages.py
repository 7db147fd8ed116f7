"""From the check to the import: a second time, from a stale page, and when the job is cut short."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from core import jobs, limits
from core.models import User
from grants.models import Grant
from judgecert.uploads import running, stages
from judgecert.uploads.models import Chunk, Upload
from judges.models import Call, Cell, Import
from tests.support.contracts import CELL, MODEL, call, calls
from tests.support.uploading import Operator, sheet

TWO = "id,output,ok\na,Hello.,yes\nb,Go away.,no\n"


def into_the_cell(api, rows=TWO, model=MODEL):
    return Operator(api).upload(rows, at=f"/upload?cell={CELL}").fill("The judge's model", model)


def test_the_next_file_needs_no_answers_and_the_same_one_adds_nothing(api):
    page = Operator(api).upload(sheet()).describe().tick("I attest").check().press("Import")
    page.upload(sheet())
    assert (page.shows("Import into"), page.shows("I attest")) == (Cell.objects.get().name, False)
    assert "0 new, 12 duplicates" in page.check().text
    assert not page.has("Import")
    assert "12 new" in page.upload(sheet(start=12), "april.csv").check().press("Import").text
    assert (Cell.objects.count(), Call.objects.count()) == (1, 24)
    assert page.upload(sheet(start=24)).press("Forget my answers").shows("Import into") == "A new cell"


def test_a_mark_is_not_ignored_because_its_column_was_empty_last_time(api):
    api.apply()
    header = "id,output,ok,picked,fingerprint\n"
    into_the_cell(api, f"{header}a,Hello.,yes,,\nb,Go away.,no,,\n").check().press("Import")
    rows = f"{header}c,Hi.,yes,true,\nd,No.,no,,{'f' * 64}\n"
    Operator(api).upload(rows, at=f"/upload?cell={CELL}").check().press("Import")
    assert list(Call.objects.order_by("id").values_list("use", flat=True))[2:] == ["picked", "mismatch"]


def test_a_file_of_several_judges_goes_to_all_their_cells_again(api):
    header = "id,output,gpt-4o,claude-3-opus\n"
    page = Operator(api).upload(f"{header}1,Hello.,pass,pass\n2,No.,fail,pass\n3,Go.,pass,fail\n")
    page.fill("The question", "Is it right?").check().press("Import")
    page.upload(f"{header}4,Bye.,pass,fail\n").check().press("Import")
    assert set(Call.objects.filter(given_id="4").values_list("model", "cell__judge__name")) == {
        ("gpt-4o", "gpt-4o"),
        ("claude-3-opus", "claude-3-opus"),
    }


def test_a_file_read_in_another_way_is_not_counted_twice_unawares(api):
    page = Operator(api).upload(sheet()).pick("Human check", "Leave out").pick("Customer question", "Leave out")
    page.describe().check().press("Import")
    page.upload(sheet()).pick("Customer question", "The request").check()
    first = Import.objects.get()
    assert ("would count twice" in page.text, f'href="/imports/{first.pk}"' in page.page.text) == (True, True)
    api.ok("ops", f"/imports/{first.pk}/withdrawal", {"note": "It lacked the questions."})
    page.press("Import it a second time")
    assert "Nothing was imported" in page.text
    assert "would count twice" not in page.text
    page.press("Import")
    assert Call.objects.count() == 12


def test_unscored_and_refused_rows_are_told_beforehand(api):
    api.apply()
    page = into_the_cell(api, f"{TWO}c,Hm.,maybe\nd,Two,many,cells\n").check()
    assert "3 new, 0 duplicates, 1 unscored, 1 refused" in page.text
    assert ("line 5:" in page.text, Call.objects.count()) == (True, 0)


def test_a_grant_at_stake_is_told_and_lost_only_by_agreeing(api):
    api.to_grant()
    page = into_the_cell(api, model="MODEL-1").check()
    assert ("would revoke the cell's grant" in page.text, api.grant()["granted"]) == (True, True)
    assert "revoked the cell's grant" in page.press("Import anyway").text
    assert Grant.objects.get().revoked_by == "ops"


def test_a_grant_that_was_signed_after_the_check_is_not_lost_unseen(api):
    api.to_signature()
    page = into_the_cell(api, model="MODEL-1").check()
    assert api.sign().status_code == 200
    page.press("Import")
    assert ("Nothing was imported" in page.text, "would revoke the cell's grant" in page.text) == (True, True)
    assert api.grant()["granted"]


def test_labels_that_would_dispute_a_grants_evidence_say_so_beforehand(api):
    api.to_grant()
    rows = "id,human\n" + "".join(f"call-{n},fail\n" for n in range(0, 120, 2))
    page = Operator(api).upload(rows, at=f"/upload?cell={CELL}").describe().check()
    told, before = page.text, api.status()["disputes"]
    page.press("Import anyway")
    assert (before, f"At stake It would open {api.status()['disputes']} disputes" in told) == (0, True)


def test_labels_that_have_come_to_fail_a_grants_spot_checks_since_the_check_are_asked_about(api, clock):
    api.to_grant(policy={"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100})
    api.report(calls(12, start=1000, bad=False, flagged=True))
    rows = "id,human\n" + "".join(f"call-{n},pass\n" for n in range(1000, 1012))
    clock.move_to(timezone.now().replace(hour=23, minute=59))
    page = Operator(api).upload(rows, at=f"/upload?cell={CELL}").describe().check()
    clock.shift(timedelta(minutes=2))
    api.wait()
    page.press("Import")
    assert ("At stake These labels end the certificate" in page.text, api.grant()["granted"]) == (True, True)
    assert "These labels fail the spot checks" in page.press("Import anyway").text
    assert not api.grant()["granted"]


def test_a_stale_page_never_imports_what_it_did_not_show(api):
    api.apply()
    page = into_the_cell(api)
    reading, checked = page.tab(), page.check().tab()
    assert "Tests or hand-picked cases. Scored" in reading.mark("Tests").check().text
    assert ("out of date" in checked.tab().press("Import").text, Call.objects.count()) == (True, 0)
    again = reading.tab()
    reading.press("Import")
    assert "2 new" in again.press("Import").text
    assert "too late" in checked.press("Discard the file").text
    assert (list(Call.objects.values_list("mode", flat=True)), Chunk.objects.count()) == (["test", "test"], 0)


def test_rows_that_arrive_after_the_check_are_told(api):
    api.apply()
    page = into_the_cell(api, "id,output,ok\ncall-0,Hello.,yes\nb,Go away.,no\n").check()
    api.report([call(0)])
    assert "1 new, 0 duplicates, 0 unscored, 1 refused" in page.press("Import").text
    assert Call.objects.count() == 1


class Killed(BaseException):
    pass


@pytest.fixture
def cut_short(api, monkeypatch):
    """A page whose import of three batches has been killed after the first."""
    monkeypatch.setattr(limits, "BATCH_CALLS", 4)
    page = Operator(api).upload(sheet()).describe().check()
    page.runs_jobs = False
    assert "Waiting for its turn" in page.press("Import").text

    def die(*_):
        if Call.objects.exists():
            raise Killed

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(jobs, "take_turns", die)
        stages.advance(Upload.objects.get().pk)
    assert Call.objects.count() == 4
    return page.open()


def test_a_job_shows_its_progress_and_goes_on_after_a_restart(cut_short):
    assert "Importing 50%" in cut_short.text
    jobs.run_due()
    assert "12 new, 0 duplicates" in cut_short.open().text
    assert (Call.objects.count(), Import.objects.filter(kind="calls").count()) == (12, 1)


def test_a_job_that_keeps_dying_hands_the_file_back_for_the_cell_that_it_made(cut_short):
    Upload.objects.update(starts=stages.MOST_STARTS)
    jobs.run_due()
    cut_short.runs_jobs = True
    assert "cut short again and again" in cut_short.open().complaints
    assert "8 new, 4 duplicates" in cut_short.check().text
    cut_short.press("Import")
    assert (Cell.objects.count(), Call.objects.count()) == (1, 12)


def test_stopping_an_import_says_that_its_rows_stay(cut_short):
    assert "stay, until you withdraw them" in cut_short.press("Stop, and discard the file").text
    jobs.run_due()
    assert (Call.objects.count(), Chunk.objects.count()) == (4, 0)


def test_a_job_imports_nothing_for_someone_who_has_been_deactivated(api):
    api.apply()
    page = into_the_cell(api).check()
    page.runs_jobs = False
    page.press("Import")
    User.objects.filter(name="ops").update(is_active=False)
    jobs.run_due()
    assert not Call.objects.exists()


def test_a_check_of_part_of_the_labels_says_so_and_all_are_imported(api, monkeypatch):
    monkeypatch.setattr(running, "MOST_REHEARSED", 5)
    page = Operator(api).upload(sheet()).describe().check()
    assert "for the first 5 labelled rows" in page.text
    assert "12 new labels" in page.press("Import").text
