import pytest

from judges.importers.drafting.choices import Choices
from judges.importers.drafting.reading import read
from judges.importers.drafting.survey import survey
from judges.importers.tables import Table
from tests.judges.importers.support import delimited


@pytest.fixture
def table_of(saved):
    """Save columns as a CSV. A question and an answer come first, unless a keyword gives or removes them."""

    def save(**columns):
        rows = len(next(values for values in columns.values() if values))
        exchange = {"question": [f"Why {n}?" for n in range(rows)], "answer": [f"Because {n}." for n in range(rows)]}
        columns = {name: values for name, values in (exchange | columns).items() if values}
        return Table(saved(delimited([columns, *zip(*columns.values(), strict=True)])))

    return save


@pytest.fixture
def reading_of(table_of):
    def reading(choices=None, **columns):
        return read(survey(table_of(**columns)), Choices.model_validate(choices or {}))

    return reading
