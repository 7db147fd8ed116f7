from certification.evidence.dossier import Dossier
from certification.lifecycle.candidacies import candidacy_of
from judges.cells import find_cell
from judges.models import Call
from tests.support.contracts import CELL, call
from tests.support.labels import import_file, labels_csv

CALLS = [call(n, flagged=n % 2 == 1 and n % 20 != 1) for n in range(120)]


def test_the_forecast_asks_only_for_the_labels_that_a_file_left_out(api):
    api.to_review(CALLS)
    frame = Dossier(candidacy_of(find_cell(CELL))).frame
    gaps = set(Call.objects.filter(pk__in=[row.call_id for row in frame[:49:7]]).values_list("given_id", flat=True))
    import_file(api, labels_csv([one for one in CALLS if one["id"] not in gaps]))
    status = api.status()
    assert (status["labels_counted"], status["forecast"]["low"], status["forecast"]["high"]) == (0, 7, 7)
    assert status["forecast"]["labelled"] == 43


def test_before_the_soak_is_approved_it_allows_for_the_share_that_is_labelled(api):
    api.apply()
    api.report(CALLS)
    without = api.status()["forecast"]
    import_file(api, labels_csv(CALLS[:96]))
    forecast = api.status()["forecast"]
    assert without["low"] == 50
    assert 0 < forecast["low"] < 10 < forecast["high"] < 20
