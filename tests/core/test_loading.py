from django.apps import apps

from certification.models import Outlier
from core.loading import load
from judges.models import Cell
from tests.support.contracts import CELL


def fields_of(instance):
    values = {field.attname: getattr(instance, field.attname) for field in instance._meta.concrete_fields}
    return {name: (type(value), value, getattr(value, "tzinfo", None)) for name, value in values.items()}


def test_every_kind_of_row_loads_as_the_orm_loads_it(api):
    api.certify()
    compared = set()
    for model in apps.get_models():
        if model._meta.pk.name == "id":
            expected = [fields_of(one) for one in model._base_manager.order_by("id")]
            assert [fields_of(one) for one in load(model, "1 = 1")] == expected, model
            compared |= {kind.__name__ for row in expected for kind, *_ in row.values()}
    assert compared >= {"datetime", "bool", "UUID", "dict", "list", "float", "NoneType"}


def test_related_rows_come_in_the_same_query_and_a_null_key_gives_none(api, django_assert_num_queries):
    api.apply()
    stored = Cell.objects.get(name=CELL)
    expected = fields_of(stored.surface), fields_of(stored.identity), None
    with django_assert_num_queries(1):
        [cell] = load(Cell, "name = %s", CELL, related=("staged_identity", "surface", "current_identity"))
        assert (fields_of(cell.surface), fields_of(cell.identity), cell.staged_identity) == expected


def test_a_deferred_field_is_loaded_on_use(api):
    api.certify()
    first, *_ = load(Outlier, "id > %s", 0, related=("response",), deferred=("response__body", "detail"))
    assert (first.get_deferred_fields(), first.response.get_deferred_fields()) == ({"detail"}, {"body"})
    assert first.response.body == Outlier.objects.get(pk=first.pk).response.body != ""
