import pytest

from tests.support.services import PgBouncer, Postgres, Redis


@pytest.fixture(scope="module")
def postgres():
    with Postgres(tls=True) as server:
        yield server


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def tls_redis():
    with Redis(tls=True) as server:
        yield server


@pytest.fixture(scope="module")
def pgbouncer(postgres):
    with PgBouncer(postgres) as server:
        yield server
