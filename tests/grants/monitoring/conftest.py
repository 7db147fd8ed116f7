import pytest


@pytest.fixture
def granted(api, clock):
    api.to_grant()
    return api
