import pytest

from certification.models import Candidacy
from tests.support.contracts import calls


@pytest.mark.parametrize("stricter", [{"soak_margin": 0.05}, {"min_days": 2}])
def test_terms_that_outgrow_the_approved_soak_need_a_new_approval_even_if_they_are_undone(api, stricter):
    api.to_grant()
    api.apply(policy=stricter)
    assert (api.state(), api.grant()["reason"], Candidacy.objects.count()) == ("soaking", "terms_changed", 2)
    api.apply()
    assert api.state() == "awaiting_soak_approval"


def test_traffic_since_the_approval_does_not_make_up_for_a_stricter_soak(api):
    api.to_review()
    api.report(calls(300, start=120))
    api.apply(policy={"soak_margin": 0.05})
    assert api.state() == "awaiting_soak_approval"


def test_stricter_terms_that_the_approved_soak_meets_keep_its_approval(api):
    api.to_review()
    api.apply(policy={"soak_margin": 0.09})
    assert (api.state(), Candidacy.objects.count()) == ("reviewing", 1)
