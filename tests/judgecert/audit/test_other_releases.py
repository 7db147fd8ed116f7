"""Exports that an earlier or a later release wrote."""

from certification.rules import methods
from certification.rules.methods.one import MethodOne
from judges.identity import fingerprint
from tests.judgecert.audit.forging import FIRST_KEY, FIXTURE, PUBLIC, Forgery


def test_a_stricter_new_method_leaves_old_certificates_standing(verify, monkeypatch):
    class Stricter(MethodOne):
        number, min_labels, min_groups = 99, 500, 5000

    monkeypatch.setitem(methods.METHODS, 99, Stricter())
    monkeypatch.setattr(methods, "NEWEST", methods.METHODS[99])
    assert verify(FIXTURE, "--key", FIRST_KEY)[0] == 0
    forgery = Forgery()
    forgery.certificate["method"] = 99
    assert "Its rows do not pass its terms" in verify(forgery.lines(), "--key", PUBLIC)[1]


def test_an_unknown_method_is_refused_by_name(verify):
    forgery = Forgery()
    forgery.certificate["method"] = 99
    code, said = verify(forgery.lines(), "--key", PUBLIC)
    assert (code, "method 99, which this release does not know" in said) == (1, True)


def add_a_field_everywhere(value, key=""):
    """To every object, except those whose keys are the names of dimensions or responses."""
    for name, inner in (
        value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else [])
    ):
        add_a_field_everywhere(inner, name)
    if isinstance(value, dict) and key not in ("bounds", "labels", "outliers", "honest", "fabricated"):
        value["later"] = [1]


def test_unknown_fields_are_ignored_at_every_depth(verify):
    forgery, fingerprints = Forgery(), {}
    add_a_field_everywhere(forgery.entries)
    for data in (entry["data"] for entry in forgery.entries if "fingerprint" in entry["data"]):
        if "identity" in data:
            fingerprints[data["fingerprint"]] = fingerprint(data["identity"])
        data["fingerprint"] = fingerprints[data["fingerprint"]]
    bounds = forgery.certificate["bounds"]
    forgery.recompute()
    forgery.certificate["bounds"] = bounds
    code, said = verify(forgery.lines(), "--key", PUBLIC)
    assert code == 0, said
