import subprocess
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.db import connection

from core import jobs
from core.errors import NotFound
from core.models import Job
from judgecert.uploads import storage
from judgecert.uploads.models import Chunk, Upload
from tests.support.contracts import CELL, call


def keep(api, content=b"id,ok\n1,yes\n", name="calls.csv", user="ops"):
    return storage.keep(ContentFile(content, name), api.user(user))


def test_both_files_come_back_whole_under_their_own_names(api, monkeypatch):
    monkeypatch.setattr(storage, "CHUNK_BYTES", 100)
    upload = keep(api, content := bytes(range(256)))
    for text in (b"the wrong one", b"traces"):
        storage.keep_joined(upload, ContentFile(text, "calls.csv"))
    with storage.opened(upload) as (file, joined):
        assert (file.name, file.read_bytes(), joined.read_bytes(), upload.size) == (
            "calls.csv",
            content,
            b"traces",
            262,
        )
    assert not file.exists()


@pytest.mark.parametrize(
    ("name", "kept"), [("..", "upload"), ("a\x00b.csv", "ab.csv"), ("é" * 99 + ".gz", "é" * 48 + ".gz")]
)
def test_any_name_can_be_opened(api, name, kept):
    with storage.opened(keep(api, name=name)) as paths:
        assert paths.file.name == kept


def test_the_same_file_sent_twice_is_one_upload_and_only_its_owners(api):
    first, again, others = keep(api), keep(api), keep(api, user="lead")
    assert (first == again, first == others, Chunk.objects.count()) == (True, False, 2)
    with pytest.raises(NotFound):
        storage.find_upload(first.pk, api.user("lead"))


def test_an_upload_is_gone_after_a_day_even_before_its_job_runs(api, clock):
    upload = keep(api)
    clock.shift(timedelta(hours=23))
    jobs.run_due()
    assert storage.find_upload(upload.pk, api.user("ops")) == upload
    clock.shift(timedelta(hours=1))
    with pytest.raises(NotFound):
        storage.find_upload(upload.pk, api.user("ops"))
    jobs.run_due()
    assert (Upload.objects.count(), Chunk.objects.count(), Job.objects.count()) == (0, 0, 0)


def test_erasing_a_response_discards_the_uploads_that_might_hold_it(api, cli):
    api.apply()
    api.report([call(1, mode="test")])
    keep(api)
    erase = ("erase", "--cell", CELL, "--call", "call-1")
    assert "Would discard 1 upload" in cli(*erase, "--dry-run")[1]
    assert "upload" not in cli("erase", "--older-than", 30)[1]
    assert "Discarded 1 upload" in cli(*erase)[1]
    assert not Chunk.objects.exists()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps old rows until it is vacuumed")
@pytest.mark.django_db(transaction=True)
def test_a_discarded_file_does_not_linger_in_the_databases_free_pages(api):
    def on_disk():
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return subprocess.run(["grep", "-qF", "only in the upload", connection.settings_dict["NAME"]]).returncode == 0

    keep(api, b"only in the upload " * 2000)
    assert on_disk()
    storage.discard(Upload.objects.all())
    assert not on_disk()


def test_a_browser_is_told_of_an_oversized_file_in_a_page(api, monkeypatch):
    monkeypatch.setattr("core.limits.BODY_BYTES", 2**20)
    page = api.browser("ops").post("/upload", {"file": ContentFile(b"x" * 2**20, "a")}, headers={"Accept": "text/html"})
    assert (page.status_code, "can be sent at once is 1 MiB" in page.text) == (413, True)
