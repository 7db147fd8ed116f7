from certification.models import Outlier
from tests.support.contracts import call, calls


def with_outliers():
    batch = calls(150)
    batch[0] |= {"checks": {"amount matches": False}}
    batch[2] |= {"quotes": ["never said"]}
    batch[4] |= {"quotes": {"ok": ["  GOOD reply "]}}
    batch[6] |= {"scores": {}}
    batch[8] |= {"output": "good " + "and long " * 300}
    return [*batch, call(10, id="again", flagged=True)]


def test_each_kind_is_found_and_a_pass_waits_for_them_all(api):
    api.to_review(with_outliers())
    assert dict(Outlier.objects.values_list("kind", "call__given_id")) == {
        "failed_check": "call-0",
        "missing_quote": "call-2",
        "rare_score": "call-6",
        "unusual_length": "call-8",
        "contradicted": "call-10",
    }
    inputs = {item["response"]["input"] for item in api.review()}
    status = api.status()
    assert inputs >= {f"question {n}" for n in (0, 2, 6, 8, 10)}
    assert (status["outliers"]["reviewed"], status["state"]) == (5, "awaiting_confirmation")
    rates = status["dimensions"]["ok"]
    assert rates["catch"]["n"] + rates["false_rejection"]["n"] == 50 < len(inputs)


def test_the_approver_must_address_each_overturned_one(api):
    api.to_review(with_outliers())
    status = api.label_rows(
        label=lambda r: "fail" if r["output"].startswith("bad") or r["input"] == "question 0" else "pass"
    )
    [overturned] = status["outliers"]["overturned"]
    assert api.sign(outliers={}).json()["code"] == "outliers_unaddressed"
    assert api.sign(note="").status_code == 400
    signed = api.sign(outliers={overturned: "The code check covers it."}).json()
    assert signed["confirmation"]["outliers"] == {overturned: "The code check covers it."}
