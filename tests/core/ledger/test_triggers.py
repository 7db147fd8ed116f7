"""These run on the fully migrated database, so a later migration that drops a trigger fails them."""

import pytest
from django.db import IntegrityError, connection, transaction

from certification.models import Certificate, FrameRow, Label
from core.ledger.writing import record
from core.models import LedgerEntry


def refused(statement):
    with pytest.raises(IntegrityError, match="is append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


def test_the_database_refuses_to_change_the_ledger_or_the_evidence(api):
    api.to_grant()
    for model in (LedgerEntry, Label, FrameRow, Certificate):
        table, key = model._meta.db_table, model._meta.pk.column
        refused(f"UPDATE {table} SET {key} = {key}")
        refused(f"DELETE FROM {table}")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no TRUNCATE")
def test_postgresql_refuses_to_truncate_the_ledger(db):
    record("test.noted", actor="ops")
    refused("TRUNCATE core_ledgerentry")
