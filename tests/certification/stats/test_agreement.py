from dataclasses import astuple

import pytest

from certification.stats.agreement import agreement, share


def test_a_share_comes_with_wilsons_interval():
    assert astuple(share(8, 10)) == pytest.approx((8, 10, 0.8, 0.4902, 0.9433), abs=1e-4)
    assert astuple(share(0, 0)) == (0, 0, None, None, None)


def test_an_undefined_kappa_says_why():
    assert agreement([]).undefined == "undefined: nothing to compare"
    assert agreement([(True, True)]).undefined == "undefined: no passes seen"
