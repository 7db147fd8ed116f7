"""Histories that are well chained and rightly signed, but whose entries do not follow from each other."""

import copy

import pytest

from core.ledger.faults import Fault
from judgecert.audit.verify import verification
from judgecert.audit.verify.summary import summary
from judges.identity import fingerprint
from tests.judgecert.audit.forging import PUBLIC, Forgery


@pytest.fixture
def forgery():
    return Forgery()


@pytest.fixture
def fault(forgery, verify):
    """Checks that the fault is laid at this entry, or the first of this kind, and returns what is said of it."""

    def run(at="certificate.issued"):
        entry = forgery.first(at) if isinstance(at, str) else at
        code, said = verify(forgery.lines(), "--key", PUBLIC)
        assert code == 1
        assert said.startswith(f"Fault in entry {forgery.seq(entry)} ({entry['kind']}"), said
        return said

    return run


def test_the_forger_can_sign_a_true_history(forgery, verify):
    forgery.recompute()
    assert verify(forgery.lines(), "--key", PUBLIC)[0] == 0


def test_figures_that_do_not_follow(forgery, fault):
    forgery.certificate["bounds"]["grade"]["catch"]["lower"] = 0.9
    assert "grade.catch.lower is given as 0.9, and comes to 0.824279" in fault()


def test_a_bound_left_out(forgery, fault):
    del forgery.certificate["bounds"]["grade"]["false_rejection"]
    assert "does not state the bounds" in fault()


def test_an_identity_that_is_not_the_fingerprints(forgery, fault):
    forgery.certificate["identity"]["judge"]["prompt"] = "Pass it."
    assert "fingerprint is not that of its identity" in fault()


def test_an_identity_that_is_not_the_cells(forgery, fault):
    forgery.certificate["identity"]["judge"]["prompt"] = "Pass it."
    forgery.certificate["fingerprint"] = fingerprint(forgery.certificate["identity"])
    forgery.recompute()
    assert "differs from the cell in its fingerprint" in fault()


def test_terms_that_are_not_the_cells(forgery, fault):
    forgery.first("cell.revised")["data"]["terms"]["policy"]["min_catch"] = 0.95
    assert "differs from the cell in its terms" in fault()


def test_terms_weaker_than_any_contract_may_ask(forgery, fault):
    forgery.first("cell.revised")["data"]["terms"]["policy"]["min_catch"] = 0.1
    assert "policy.min_catch" in fault("cell.revised")


def test_evidence_that_the_approver_did_not_sign(forgery, fault):
    forgery.certificate["probes"].reverse()
    assert "not what the approver signed" in fault()


def test_rows_that_do_not_pass(forgery, fault):
    for row in forgery.certificate["rows"]:
        row["flagged"] = []
    forgery.recompute()
    assert "do not pass its terms: the outcome is rejected" in fault()


def test_rows_past_the_first_deciding_prefix(forgery, fault):
    response = forgery.first("frame.drawn")["data"]["responses"][50]
    forgery.certificate["rows"].append({"response": response, "flagged": [], "labels": {"grade": "pass"}})
    forgery.recompute()
    assert "counts 51 rows, but the first 50 had already decided" in fault()


def test_rows_out_of_the_frames_order(forgery, fault):
    frame = forgery.first("frame.drawn")["data"]["responses"]
    frame.insert(6, frame.pop())  # A hard one, which the certificate skips.
    assert "row 7 is not row 7 of the recorded frame" in fault()


def test_a_response_counted_twice(forgery, fault):
    frame = forgery.first("frame.drawn")["data"]["responses"]
    frame[1] = frame[0]
    assert "holds a response twice" in fault("frame.drawn")


def labels_on(forgery, pick):
    return [e for e in forgery.entries if e["kind"] == "label.given" and e["data"]["response"] == pick["response"]]


def second_opinion(forgery, pick, *, before, value="unsure", source="review"):
    given = copy.deepcopy(labels_on(forgery, pick)[0]["data"]) | {"source": source}
    given["labels"][0]["value"] = value
    forgery.add("label.given", before=before, subject="reply", **given)


def test_a_label_that_nobody_gave(forgery, fault):
    forgery.entries.remove(*labels_on(forgery, forgery.certificate["rows"][9]))
    assert "where the recorded labels say nothing" in fault()


def test_a_label_that_was_turned(forgery, fault):
    row = next(row for row in forgery.certificate["rows"][9:] if not row["flagged"])
    labels_on(forgery, row)[0]["data"]["labels"][0]["value"] = "fail"
    assert "as 'pass' on 'grade', where the recorded labels say 'fail'" in fault()


def test_a_label_for_another_wording(forgery, fault):
    labels_on(forgery, forgery.certificate["rows"][9])[0]["data"]["labels"][0]["wording"] = "0" * 64
    assert "where the recorded labels say nothing" in fault()


def test_a_dispute_from_before_the_prefix_decided_is_left_out(forgery, fault):
    forgery.entries = [entry for entry in forgery.entries if entry["data"].get("reviewer") not in ("rev2", "lead")]
    rows = forgery.certificate["rows"]
    second_opinion(forgery, rows[0], before=labels_on(forgery, rows[-1])[0])
    assert "where the recorded labels say 'disputed'" in fault()


def test_a_settlement_that_was_not_counted(forgery, fault):
    row = next(row for row in forgery.certificate["rows"] if not row["flagged"])
    second_opinion(forgery, row, before=forgery.first("certificate.issued"), value="fail", source="settlement")
    assert "where the recorded labels say 'fail'" in fault()


def test_a_dispute_that_new_terms_did_not_count(forgery, fault):
    issued, revised = forgery.first("certificate.issued"), forgery.first("cell.revised")
    second_opinion(forgery, forgery.certificate["rows"][0], before=issued)
    forgery.add("cell.revised", before=issued, subject=revised["subject"], **revised["data"] | {"revision": 2})
    forgery.certificate["revision"] = 2
    forgery.recompute()
    assert "where the recorded labels say 'disputed'" in fault()


def test_an_outlier_that_nobody_reviewed(forgery, fault):
    forgery.certificate["outliers"][0]["labels"]["grade"] = None
    assert "does not have one label for each dimension" in fault()


def test_an_outlier_whose_dispute_is_left_out(forgery, fault):
    second_opinion(forgery, forgery.certificate["outliers"][0], before=forgery.first("certificate.issued"))
    assert "where the recorded labels say 'disputed'" in fault()


def test_too_few_outliers(forgery, fault):
    forgery.certificate["outliers"].pop()
    forgery.recompute()
    assert "lists 4 outliers, and its terms ask for 5" in fault()


def test_an_overturned_outlier_that_was_not_addressed(forgery, fault):
    outlier = forgery.certificate["outliers"][0]
    outlier["flagged"] = [] if outlier["flagged"] else ["grade"]
    assert "did not address the overturned outlier" in fault()


@pytest.mark.parametrize(
    ("honest", "fabricated"), [({"grade": 5}, {"grade": 4}), ({"grade": 1}, {"grade": 2}), ({}, {})]
)
def test_probes_that_do_not_pass(forgery, fault, honest, fabricated):
    for pair in forgery.certificate["probes"][:2]:
        pair.update(honest=honest, fabricated=fabricated)
    forgery.recompute(misses=2)
    assert "more probe pairs for 'grade'" in fault()


def test_a_probe_counted_twice(forgery, fault):
    forgery.certificate["probes"].append(forgery.certificate["probes"][0])
    assert "two probe pairs for one input" in fault()


@pytest.mark.parametrize(
    ("figures", "said"),
    [
        ({"required_n": 50}, "held to less than its terms ask"),
        ({"unscored_share": 0.5}, "leaves the cell soaking"),
        ({"n": 5000}, "not the one that was approved"),
    ],
)
def test_a_soak_that_falls_short(forgery, fault, figures, said):
    forgery.certificate["soak"] |= figures
    assert said in fault()


def test_no_soak_approval(forgery, fault):
    forgery.drop("soak.approved")
    assert "does not hold a soak approval" in fault("frame.drawn")
    forgery.drop("frame.drawn")
    assert "does not hold a soak approval" in fault()


def test_a_soak_approval_put_in_anothers_name(forgery, fault):
    forgery.certificate["soak_approval"]["by"] = "rev"
    assert "The soak was approved by lead" in fault()


def test_a_soak_approved_by_an_operator(forgery, fault):
    forgery.first("soak.approved")["actor"] = "ops"
    assert "ops did not hold the approver role" in fault("soak.approved")


def test_a_confirmation_by_a_former_approver(forgery, fault):
    forgery.add("user.roles_changed", before=forgery.first("certificate.issued"), user="lead", roles=["auditor"])
    assert "lead did not hold the approver role" in fault()


def test_a_confirmation_by_a_deactivated_approver(forgery, fault, verify):
    forgery.add("user.deactivated", before=forgery.first("certificate.issued"), user="lead")
    assert "lead had been deactivated" in fault()
    forgery.add("user.reactivated", before=forgery.first("certificate.issued"), user="lead")
    assert verify(forgery.lines())[0] == 0


def test_a_confirmation_after_a_refusal(forgery, fault):
    issued = forgery.first("certificate.issued")
    forgery.add("confirmation.declined", before=issued, subject=issued["subject"], candidacy=1)
    assert "had declined this evidence" in fault()


def test_a_certificate_on_a_candidacy_that_had_ended(forgery, fault):
    issued = forgery.first("certificate.issued")
    forgery.add("cell.cut", before=issued, subject=issued["subject"])
    assert "does not hold its candidacy" in fault()


def test_an_inherited_frame_that_is_not_the_earlier_one(forgery, fault):
    approved, drawn = (copy.deepcopy(forgery.first(kind)) for kind in ("soak.approved", "frame.drawn"))
    approved["data"]["candidacy"] = 2
    drawn["data"] |= {"candidacy": 2, "inherited_from": 1, "responses": drawn["data"]["responses"][1:]}
    forgery.entries += [approved, drawn]
    assert "not the frame that it says it inherits" in fault(drawn)


def test_a_grant_with_no_confirmation(forgery, fault):
    forgery.drop("certificate.issued")
    assert "does not hold a standing certificate" in fault("grant.issued")


@pytest.mark.parametrize(
    ("part", "said"),
    [("max_retries", "retry cap"), ("fingerprint", "another identity"), ("certificate", "standing certificate")],
)
def test_a_grant_that_goes_beyond_its_certificate(forgery, fault, part, said):
    forgery.first("grant.issued")["data"][part] = 5
    assert said in fault("grant.issued")


def test_a_grant_for_a_judge_that_only_observes(forgery, fault):
    forgery.first("cell.revised")["data"]["terms"]["inline"] = forgery.certificate["terms"]["inline"] = False
    forgery.recompute()
    assert "allow no grant" in fault("grant.issued")


def test_a_grant_that_outlives_its_identity(forgery, fault):
    change = forgery.first("cell.revised", after=forgery.first("grant.issued"))
    forgery.entries.append(forgery.entries.pop(forgery.seq(forgery.first("grant.revoked")) - 1))
    assert "no revocation follows it" in fault(change)
    del forgery.entries[forgery.seq(change) :]
    assert "no revocation follows it" in fault(change)


def test_a_grant_that_outlives_its_terms(forgery, fault):
    revised = copy.deepcopy(forgery.first("cell.revised"))
    revised["data"]["revision"], revised["data"]["terms"]["retired"] = 2, True
    forgery.entries[forgery.seq(forgery.first("grant.issued")) :] = [revised]
    assert "no revocation follows it" in fault(revised)


def test_a_change_of_identity_that_is_left_out(forgery, fault):
    change = forgery.first("cell.revised", after=forgery.first("grant.issued"))
    change["data"]["revision"] = 3
    assert "revision 2 is missing" in fault(change)


def test_a_revoked_grant_that_is_revived(forgery, fault):
    forgery.entries.append(again := copy.deepcopy(forgery.first("grant.issued")))
    assert "does not hold a standing certificate" in fault(again)


def test_a_label_given_after_the_text_was_erased_is_pointed_out(forgery, verify):
    responses = [forgery.certificate["rows"][9]["response"]]
    forgery.add("text.erased", before=forgery.first("label.given"), subject="reply", responses=responses)
    code, said = verify(forgery.lines())
    assert (code, "1 counted row labelled after erasure" in said) == (0, True)


def places_in(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:1]:
            yield (*path, key)
            yield from places_in(value[key], (*path, key))


@pytest.mark.parametrize("junk", [None, [{}], 10**400, float("nan")], ids=["null", "list", "huge", "nan"])
def test_junk_in_any_field_is_a_fault_or_harmless_and_never_a_crash(forgery, tmp_path, junk):
    path, faults = tmp_path / "junk.jsonl", 0
    forgery.drop("contract.applied", "token.created", "state.changed")
    for entry in {entry["kind"]: entry for entry in reversed(forgery.entries)}.values():
        for *parents, key in list(places_in(entry["data"])):
            holder = entry["data"]
            for parent in parents:
                holder = holder[parent]
            kept, holder[key] = holder[key], junk
            path.write_text("".join(forgery.lines()))
            holder[key] = kept
            try:
                list(summary(verification.verify(path)))
            except Fault:
                faults += 1
    assert faults > 150


def withdrawing_a_counted_label(forgery, *, before):
    counted = forgery.certificate["rows"][0]["response"]
    [given] = [one for one in forgery.entries if one["kind"] == "label.given" and one["data"]["response"] == counted]
    given["data"]["source"], [label] = "import", given["data"]["labels"]
    facts = {"reviewer": given["data"]["reviewer"], "wording": label["wording"], "import": 1}
    labels = [{"response": counted, "value": label["value"]}]
    return forgery.add("labels.withdrawn", before=before, subject=given["subject"], labels=labels, **facts)


def test_a_certificate_that_counts_a_withdrawn_label(forgery, fault):
    withdrawing_a_counted_label(forgery, before=forgery.first("certificate.issued"))
    assert "where the recorded labels say nothing" in fault()


def test_a_counted_label_that_is_withdrawn_without_a_cut(forgery, fault):
    entry = withdrawing_a_counted_label(forgery, before=forgery.entries[forgery.seq(forgery.first("grant.issued"))])
    assert "the cell was not cut" in fault(entry)
