"""Decisions that share a commit on SQLite come out as they would one after another."""

from functools import partial

import pytest
from django.db import connection

from core.errors import NotFound
from grants.decisions import decide
from grants.models import DecisionCount
from grants.status import grant_status
from judges.models import Call
from tests.support.api import Api
from tests.support.contracts import CELL, call
from tests.support.groups import together

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite's writers share a commit"),
]


@pytest.fixture(autouse=True)
def _granted():
    Api().to_grant()


def decided(*calls):
    return together(*(partial(decide, one) for one in calls))


def test_no_retry_follows_a_revocation_in_the_same_commit():
    outcomes = decided(call(501), call(503, model="stranger"), call(505))
    assert [one.result().action for one in outcomes] == ["retry", "deliver", "deliver"]
    assert grant_status(CELL).status == "revoked"


def test_a_refused_call_undoes_no_revocation_and_has_nothing_counted_twice(caplog):
    before = Call.objects.count()
    _, revoking, refused = decided(call(501), call(503, model="stranger"), call(505, cell="no/such/cell/here"))
    assert isinstance(refused.exception(), NotFound)
    assert "grant_revoked" in [warning.code for warning in revoking.result().warnings]
    assert (grant_status(CELL).status, Call.objects.count() - before) == ("revoked", 2)
    assert sum(DecisionCount.objects.values_list("times", flat=True)) == 2
    assert not caplog.records  # The group did not have to start again.
