"""A small contract, and the calls of a judge under it. A response is bad if its text starts with "bad"."""

import copy

CELL = "critic/refunds/policy/reply"
MODEL = "model-1"
OK = {"name": "ok", "question": "Is it right?", "scale": {"type": "boolean", "passing": True}}
GRADE = {
    "name": "grade",
    "question": "Is it clear?",
    "scale": {"type": "number", "min": 1, "max": 5, "pass_at_least": 3},
}
TONE = {
    "name": "tone",
    "question": "Is it kind?",
    "scale": {"type": "label", "labels": ["pass", "fail"], "passing": ["pass"]},
}
# The weakest terms allowed, so that a sound judge is certified on 100 calls and 50 labels.
LENIENT = {"soak_margin": 0.1, "min_catch": 0.5, "max_false_rejection": 0.25, "key_outliers": 5}


def contract(*, judge="critic", model=MODEL, prompt="Check it.", dimensions=(OK,), policy=None, fallbacks=(), **cell):
    return copy.deepcopy(
        {
            "judges": [{"name": judge, "model": model, "prompt": prompt, "fallback_models": list(fallbacks)}],
            "rubrics": [{"name": "refunds", "facets": [{"name": "policy", "dimensions": list(dimensions)}]}],
            "surfaces": [{"name": "reply"}],
            "cells": [
                {
                    "judge": judge,
                    "rubric": "refunds",
                    "facet": "policy",
                    "surface": "reply",
                    "scope": {"sees": ["input", "output", "grounding"], "grounding": "the policy"},
                    "reflection": {"requested": True, "max_retries": 2},
                    "policy": LENIENT | (policy or {}),
                }
                | cell
            ],
        }
    )


def answering_in(*names, **params):
    """A contract whose judge must write these properties, in this order."""
    made, schema = contract(), {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    made["judges"][0]["params"] = params | {
        "response_format": {"type": "json_schema", "json_schema": {"schema": schema}}
    }
    return made


def call(number, *, bad=None, flagged=None, **fields):
    """Every other response is bad, and the judge is right about it, unless told otherwise."""
    bad = number % 2 == 1 if bad is None else bad
    flagged = bad if flagged is None else flagged
    return {
        "id": f"call-{number}",
        "cell": CELL,
        "model": MODEL,
        "mode": "live",
        "input": f"question {number}",
        "output": f"{'bad' if bad else 'good'} reply {number}",
        "grounding": "the policy",
        "scores": {"ok": not flagged},
        "critique": f"critique {number}",
    } | fields


def calls(count=120, *, start=0, **fields):
    return [call(number, **fields) for number in range(start, start + count)]


def truth(response):
    return "fail" if response["output"].startswith("bad") else "pass"


NEEDS_DATA = OK | {"requires_confirmation": True}


def probes(pairs, *, start=0, honest=False, fabricated=False, name="ok"):
    """Pairs with the given scores. By default the judge rightly fails both halves."""
    return [
        call(10_000 + 2 * pair + half, mode="probe", input=f"lost {pair}", scores={name: score})
        | {"probe": {"pair": pair, "kind": kind}}
        for pair in range(start, start + pairs)
        for half, (kind, score) in enumerate([("honest", honest), ("fabricated", fabricated)])
    ]
