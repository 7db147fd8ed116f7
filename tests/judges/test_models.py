import pytest
from django.db import IntegrityError, connection, transaction

from judges.cells import find_cell
from judges.models import Call, Identity, Response, newest_call_id
from tests.support.contracts import CELL, calls


@pytest.mark.parametrize(("model", "key"), [(Call, "cell"), (Call, "identity"), (Response, "surface")])
def test_the_database_refuses_a_key_that_points_at_nothing(api, model, key):
    api.apply()
    api.report(calls(1))
    with pytest.raises(IntegrityError), transaction.atomic():  # noqa: PT012
        model.objects.update(**{key: 10**9})
        connection.check_constraints()


def test_each_identity_has_its_own_newest_call_or_none(api):
    for prompt, reported in (("First.", 3), ("Second.", 0), ("Third.", 2)):
        api.apply(prompt=prompt)
        fingerprint = find_cell(CELL).identity.fingerprint
        for call in calls(reported):
            api.report([call | {"fingerprint": fingerprint}])
    ids = list(Call.objects.order_by("id").values_list("id", flat=True))
    assert list(Identity.objects.order_by("id").values_list(newest_call_id(), flat=True)) == [ids[2], None, ids[4]]


@pytest.mark.services
def test_an_identity_with_no_call_is_told_so_without_reading_those_of_another(api):
    api.apply()
    api.report(calls(1000))
    api.apply(prompt="Another.")
    with connection.cursor() as cursor:  # Statistics on the real table would outlast the test.
        cursor.execute("CREATE TEMP TABLE judges_call (LIKE public.judges_call INCLUDING ALL)")
        cursor.execute("INSERT INTO judges_call SELECT * FROM public.judges_call; ANALYZE judges_call")
    plan = Identity.objects.values_list(newest_call_id()).explain(analyze=True)
    assert ("judges_call" in plan, "Rows Removed" in plan) == (True, False), plan
