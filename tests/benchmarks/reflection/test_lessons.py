from xml.etree import ElementTree

import numpy as np

from benchmarks.reflection.lessons import CHANGE, PLOTTED, Curve, simulate, table
from benchmarks.reflection.plot import svg


def test_after_the_change_fading_lessons_beat_permanent_ones():
    fading, permanent = (simulate(memory, (), runs=1, seed=1) for memory in ("Fading, best 3", "Permanent, oldest 3"))
    assert fading.slipped[CHANGE:].mean() + 0.2 < permanent.slipped[CHANGE:].mean()


def test_recovery_is_counted_from_the_change_and_shown():
    quick, never = (Curve(np.array([0.2] * CHANGE + [0.8] * n + [0.2] * (CHANGE - n)), np.ones(200)) for n in (5, 100))
    assert (quick.recovery, never.recovery) == (14, None)
    curves = {"A change": dict.fromkeys(PLOTTED, quick)}
    assert "| Fading, best 3 | 20% | 23% | 14 | 1.0 |" in table(curves)
    assert len(ElementTree.fromstring(svg(curves)).findall("{*}g/{*}polyline")) == len(PLOTTED)
