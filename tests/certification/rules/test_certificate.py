from certification.rules.certificate import SignedEvidence, evidence_digest

FIRST = {"candidacy": 1, "revision": 1, "fingerprint": "", "terms": {}, "rows": [], "outliers": [], "probes": []}


def test_a_certificate_that_names_no_method_is_of_method_one_with_no_checks():
    read = SignedEvidence(**FIRST)
    assert (read.method, read.check_failures, read.bridge) == (1, False, None)


def test_the_digest_moves_with_each_signed_field_and_with_no_other():
    digests = {evidence_digest(FIRST | {name: "changed"}) for name in SignedEvidence.model_fields}
    assert len(digests - {evidence_digest(FIRST)}) == len(SignedEvidence.model_fields)
    assert evidence_digest(FIRST | {"issued_at": "today"}) == evidence_digest(FIRST)
