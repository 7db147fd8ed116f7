import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.fields import read_json

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner)))
def test_stored_json_is_read_back_as_it_was(value):
    assert repr(read_json(json.dumps(value))) == repr(value)


@pytest.mark.parametrize("text", ['"\\ud800"', "[" * 250 + "]" * 250, str(10**40), "1e400"], ids=range(4))
def test_so_is_what_only_the_standard_library_would_write(text):
    assert read_json(text) == json.loads(text)
