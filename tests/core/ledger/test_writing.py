import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.db.transaction import TransactionManagementError

from core.ledger.writing import record, record_each
from core.models import LedgerEntry


def chained():
    """The entries' data, once the chain has been worked out again from their stored text."""
    head, entries = "0" * 64, LedgerEntry.objects.order_by("seq")
    for seq, entry in enumerate(entries, 1):
        content = hashlib.sha256(f"judgecert.entry\n{entry.text}".encode()).hexdigest()
        head = hashlib.sha256(f"judgecert.link\n{head}{content}".encode()).hexdigest()
        assert (entry.seq, json.loads(entry.text)["seq"], entry.hash) == (seq, seq, head)
    return [json.loads(entry.text)["data"] for entry in entries]


def test_the_text_that_was_hashed_is_stored_exactly(db):
    facts = [{"z": 1.0, "a": 2**63 + 1}, {"note": "返金 \x00 \r\n", "tiny": 1e-7}]
    record("test.noted", actor="ops", kind="a field like any other")
    record_each("test.noted", facts, actor="ops", subject="reply")
    assert chained() == [{"kind": "a field like any other"}, *facts]


def test_an_entry_is_undone_with_its_change_and_leaves_no_gap(db):
    with transaction.atomic():
        record("test.noted", actor="ops", number=1)
        transaction.set_rollback(True)
    record("test.noted", actor="ops", number=2)
    assert chained() == [{"number": 2}]


def test_an_entry_cannot_be_written_outside_a_transaction(transactional_db):
    with pytest.raises(TransactionManagementError):
        record("test.noted", actor="ops")


def test_writers_at_the_same_time_make_one_chain(transactional_db):
    def write(writer):
        try:
            for number in range(20):
                with transaction.atomic():
                    record("test.noted", actor="ops", number=2 * (20 * writer + number))
                    record("test.noted", actor="ops", number=2 * (20 * writer + number) + 1)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    numbers = [data["number"] for data in chained()]
    assert sorted(numbers) == list(range(160))
    # The verifier relies on this: nothing comes between the entries of one transaction.
    assert numbers[1::2] == [number + 1 for number in numbers[::2]]
