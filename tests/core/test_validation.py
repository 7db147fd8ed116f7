import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import limits, validation
from core.errors import TooLarge

TEXTS = st.text('\\",[{a', max_size=6)
VALUES = st.recursive(
    TEXTS, lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXTS, inner, min_size=1), max_leaves=6
)


@settings(max_examples=40)
@given(st.lists(VALUES, min_size=1, max_size=3), st.sampled_from(["utf-8", "utf-16"]))
def test_the_limit_on_values_is_exact_whatever_the_strings_hold(document, encoding):
    body, inside = json.dumps(document).encode(encoding), len(list(validation.nested_values(document))) - 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "CHUNK", 7)
        patch.setattr(limits, "REQUEST_VALUES", inside)
        assert validation.load_request_json(body) == document
        patch.setattr(limits, "REQUEST_VALUES", inside - 1)
        with pytest.raises(TooLarge):
            validation.load_request_json(body)
