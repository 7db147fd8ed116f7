import pytest
from django.db import connection

from core import sql


@pytest.mark.services
@pytest.mark.django_db(transaction=True)
def test_a_requests_first_query_outlives_a_connection_that_died_while_idle():
    [(before,)] = sql.run("SELECT pg_backend_pid()")
    other = connection.copy()
    with other.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [before])
    other.close()
    [(after,)] = sql.read_first("SELECT pg_backend_pid()", [])
    assert after != before
