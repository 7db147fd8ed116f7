"""Objects and lists that were saved as text in a cell: as JSON, or as Python and NumPy print them."""

import ast
import json
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import Any

NESTED = re.compile(r"""\s*(\{\s*["']|\[\s*[{"'\d])""")
LONGEST_REPR = 2**20  # Python's parser needs a hundred times the text's size.
# NumPy prints no commas between items. A quoted text is matched whole, so that nothing inside it is touched.
ITEM_END = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[\d.}])(\s+(?=['"{\d]))?""")


def opened(value: Any) -> Any:
    """Give the object or list that a cell spells out. Any other value is unchanged."""
    return _parsed(value) if isinstance(value, str) and NESTED.match(value) else value


@lru_cache(maxsize=16)  # Each path into a cell opens it again.
def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) <= LONGEST_REPR and text.rstrip().endswith(("]", "}")):
        source = ITEM_END.sub(lambda found: found[1] + "," * bool(found[2]), text.strip())
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
            return _literal(ast.parse(source, mode="eval").body)
    return text


def _literal(node: ast.expr) -> Any:
    """Read a printed value without running it. What JSON has no form for, such as a date, stays as its text."""
    match node:
        case ast.Dict(keys, values):
            return {str(_literal(key)): _literal(value) for key, value in zip(keys, values, strict=True) if key}
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item) for item in items]
        case ast.Constant(str() | int() | float() | None):
            return node.value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Call(ast.Name("array" | "UUID") | ast.Attribute(ast.Name("np")), [inner]):
            return _literal(inner)
    return ast.unparse(node)
