"""Reading a contract from YAML or JSON."""

import re
from itertools import islice
from typing import Any

from ruamel.yaml.error import MarkedYAMLError, YAMLError

from core import limits
from core.encodings import decode
from core.errors import Refusal
from core.validation import load_request_json, nested_values, too_deep, validated
from judges.contracts.bounded_yaml import load_yaml, too_large
from judges.contracts.schema import Contract

INVALID = "invalid_contract"


def read_contract(source: bytes | str) -> Contract:
    if len(source) > limits.CONTRACT_BYTES:
        raise too_large(f"{limits.CONTRACT_BYTES // 2**20} MiB")
    data = _parse(source if isinstance(source, str) else decode(source))
    if data is None:
        raise Refusal(INVALID, "The contract is empty.")
    if any(True for _ in islice(nested_values(data), limits.CONTRACT_VALUES, limits.CONTRACT_VALUES + 1)):
        raise too_large(f"{limits.CONTRACT_VALUES:,} values")
    return validated(Contract, data, code=INVALID)


def _parse(text: str) -> Any:
    try:
        return load_request_json(text, object_pairs_hook=_without_repeats)
    except Refusal as refusal:
        if refusal.code != "invalid_json":
            raise
    try:
        return load_yaml(text)
    except MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Refusal(INVALID, f"Not valid YAML or JSON: {place}{error.problem}{_unseen_cause(text)}") from None
    except RecursionError:
        raise too_deep() from None
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        raise Refusal(INVALID, f"Not valid YAML or JSON: {error}") from None


def _unseen_cause(text: str) -> str:
    """Text pasted from a web page or a chat can look right and hold a space that YAML does not count as one."""
    found = re.search(r"(^ *|:|^ *-)\N{NO-BREAK SPACE}", text, re.MULTILINE)
    line = text.count("\n", 0, found.end()) + 1 if found else None
    return f". Line {line} has a no-break space where a plain one belongs." if line else ""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise Refusal(INVALID, f"The key {key!r} appears twice in one mapping.")
        mapping[key] = value
    return mapping
