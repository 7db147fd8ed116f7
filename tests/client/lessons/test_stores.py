import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from judgecert_client import Lesson, MemoryStore, Slip, SQLiteStore

LESSONS = [Lesson(Slip("tone", "a/b/c/reply", "1/print"), 0.5, 2.5, 3), Lesson(Slip("größe'; --"))]

# It forks while a thread is in the middle of a transaction. Then the four processes write at once.
FORKING = """
import os, sys, threading, time
from judgecert_client import Lesson, Slip, SQLiteStore

store, inside = SQLiteStore(sys.argv[1], timeout=20), threading.Event()

def linger(lessons):
    inside.set()
    time.sleep(0.1)
    return lessons

threading.Thread(target=store.update, args=["scope", linger]).start()
inside.wait()
os.fork()
os.fork()
for number in range(5):
    store.update("scope", lambda lessons: [*lessons, Lesson(Slip(f"{os.getpid()}/{number}"))])
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "lessons.db"


@pytest.mark.parametrize("make", [lambda path: MemoryStore(), lambda path: SQLiteStore(path, timeout=30)])
def test_a_store_keeps_scopes_apart_and_loses_no_threads_update(make, path):
    store = make(path)
    store.update("other", lambda _: LESSONS)
    store.update("scope", lambda _: [Lesson(Slip("count"), recent=0)])
    with ThreadPoolExecutor(4) as pool:
        for _ in range(20):
            pool.submit(store.update, "scope", lambda known: [replace(known[0], recent=known[0].recent + 1)])
    with pytest.raises(ZeroDivisionError):
        store.update("other", lambda _: 1 / 0)
    assert (store.load("scope")[0].recent, store.load("other"), store.load("none")) == (20, LESSONS, [])


def test_lessons_survive_forks_and_outlast_their_processes(path):
    ran = subprocess.run([sys.executable, "-c", FORKING, path], capture_output=True, timeout=60, check=True)
    assert (len({lesson.slip for lesson in SQLiteStore(path).load("scope")}), b"Error" in ran.stderr) == (20, False)


def test_a_store_keeps_to_its_file_after_a_change_of_folder_and_a_close(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    store = SQLiteStore(path.name)
    store.update("scope", lambda _: LESSONS)
    store.close()
    monkeypatch.chdir(path.parent.parent)
    assert store.load("scope") == LESSONS


def test_a_locked_file_can_be_read_and_a_write_gives_up(path):
    store = SQLiteStore(path, timeout=0.01)
    store.update("scope", lambda _: LESSONS)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            store.update("scope", lambda _: [])
        assert store.load("scope") == LESSONS
    store.update("scope", lambda _: [])
    assert store.load("scope") == []


def test_a_file_that_cannot_be_used_is_named_at_start_up_and_left_alone(path):
    path.write_text("Notes, and not a database." * 10)
    for wrong in (path, path.parent, path.parent / "absent" / "lessons.db"):
        with pytest.raises(ValueError, match=f"cannot be kept in {wrong}"):
            SQLiteStore(wrong)
    assert path.read_text().startswith("Notes")
