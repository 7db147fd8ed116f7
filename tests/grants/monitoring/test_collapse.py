import pytest

from grants.models import Grant
from grants.monitoring import collapse
from tests.support.contracts import calls


@pytest.mark.parametrize(("flagged", "verb"), [(False, "flagged"), (True, "passed")])
def test_either_verdict_vanishing_cuts_the_cell_and_errors_do_not_fill_the_window(granted, monkeypatch, flagged, verb):
    monkeypatch.setattr(collapse, "RECENT_CALLS", 300)
    alike = calls(300, start=1000, flagged=flagged)
    granted.report(alike[:150] + calls(3, start=2000, error="Timed out.") + alike[150:])
    granted.wait()
    assert Grant.objects.get().detail == f"The judge {verb} only 0 of its last 300 calls on 'ok'."
