from functools import partial

import pytest

from tests.support.contracts import GRADE, OK, calls
from tests.support.labels import import_file


@pytest.fixture
def label(api):
    return partial(import_file, api, reviewer="rev")


@pytest.fixture
def reported(api):
    api.apply(dimensions=[OK, GRADE])
    api.report(calls(6))
