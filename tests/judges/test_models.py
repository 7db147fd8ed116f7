import pytest
from django.db import IntegrityError, connection, transaction

from judges.models import Call, Response
from tests.support.contracts import calls


@pytest.mark.parametrize(("model", "key"), [(Call, "cell"), (Call, "identity"), (Response, "surface")])
def test_the_database_refuses_a_key_that_points_at_nothing(api, model, key):
    api.apply()
    api.report(calls(1))
    with pytest.raises(IntegrityError), transaction.atomic():  # noqa: PT012
        model.objects.update(**{key: 10**9})
        connection.check_constraints()
