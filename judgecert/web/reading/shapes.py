"""Recognising turns, tool calls and passages, as the common APIs and frameworks write them.

A shape accounts for every key of its object: what it does not understand is in `rest`, and is shown too.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    TURN = "turn"
    CALL = "call"
    RESULT = "result"
    REASONING = "reasoning"
    TEXT = "text"
    ENVELOPE = "envelope"  # A request or a completion, around its turns.


class Shape(NamedTuple):
    kind: Kind
    title: str
    body: list[Any]
    rest: list[tuple[str, Any]]


SPEAKER_KEYS = ("role", "speaker", "from")
SPEAKERS = {"system", "developer", "user", "human", "assistant", "ai", "gpt", "model", "tool", "function"}
SAID_KEYS = ("content", "contents", "parts", "blocks", "text", "value", "tool_calls", "function_call")
TOOL_NAME_KEYS = ("name", "toolName", "tool_name")
ARGUMENT_KEYS = ("arguments", "args", "input", "tool_kwargs")
RESULT_KEYS = ("content", "output", "response", "result")
CALL_WRAPPERS = ("function", "functionCall", "function_call", "toolUse")
RESULT_WRAPPERS = ("functionResponse", "function_response", "toolResult")
CALL_TYPES = ("tool_use", "tool_call", "tool-call", "function_call", "mcp_call")
RESULT_TYPES = ("tool_result", "tool-result", "tool_call_response", "call_output", "function_result", "tool-return")
TEXT_TYPES = ("text", "input_text", "output_text", "summary_text")
TYPE_KEYS = ("type", "block_type", "part_kind")
DOCUMENT_KEYS = ("page_content", "pageContent")
PASSAGE_KEYS = (*DOCUMENT_KEYS, "text", "content", "document.content")
PASSAGE_WRAPPERS = ("node", "kwargs", "document", "text_resource")
ENVELOPE_KEYS = ("messages", "contents", "choices", "candidates", "message", "content", "output", "input", "parts")


def shape_of(value: dict[str, Any], *, among_texts: bool) -> Shape | None:
    """Recognise an object. A plain `text` key counts only `among_texts`: in a turn, or in the grounding."""
    return _turn(value) or _tool(value) or _part(value) or _passage(value, among_texts) or _envelope(value)


def is_spoken(value: Any) -> bool:
    """Say whether a value is a turn or a tool's call or result, or holds some as a request or a completion does."""
    if isinstance(value, list):
        return bool(paired_turn(value)) or any(map(is_spoken, value[:3]))
    return isinstance(value, dict) and bool(_turn(value) or _tool(value) or _envelope(value))


def paired_turn(value: list[Any]) -> Shape | None:
    """Recognise a turn that is written as `["user", "Hello"]`."""
    match value:
        case [str(speaker), str(said)] if speaker in SPEAKERS and said not in SPEAKERS:
            return Shape(Kind.TURN, speaker, [said], [])
    return None


def is_empty(value: Any) -> bool:
    return value is None or value in ("", [], {})


def _turn(value: dict[str, Any]) -> Shape | None:
    if any(key in value for key in SAID_KEYS):
        for key in (*SPEAKER_KEYS, "type"):
            speaker = value.get(key)
            if isinstance(speaker, str) and speaker and (key in ("role", "speaker") or speaker in SPEAKERS):
                return _shape(Kind.TURN, value, title_key=key, body_keys=SAID_KEYS)
    match value:  # LangChain's two ways of saving a message.
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(inner)} if name.endswith(("Message", "MessageChunk")):
            said = _shape(Kind.TURN, inner, body_keys=SAID_KEYS)._replace(title=name.partition("Message")[0] or name)
            return _inside(value, "kwargs", said)
        case {"type": str(speaker), "data": {"content": _} as inner} if speaker in SPEAKERS:
            return _inside(value, "data", _shape(Kind.TURN, inner, body_keys=SAID_KEYS)._replace(title=speaker))
    return None


def _tool(value: dict[str, Any]) -> Shape | None:
    for kind, wrappers, types, body_keys in (
        (Kind.CALL, CALL_WRAPPERS, CALL_TYPES, ARGUMENT_KEYS),
        (Kind.RESULT, RESULT_WRAPPERS, RESULT_TYPES, RESULT_KEYS),
    ):
        for key in wrappers:
            # A tool's definition has the same wrapper, with a description and parameters.
            if isinstance(inner := value.get(key), dict) and not inner.keys() & {"description", "parameters"}:
                return _inside(value, key, _shape(kind, inner, _text_key(inner, TOOL_NAME_KEYS), body_keys))
        name_key = _text_key(value, TOOL_NAME_KEYS)
        is_bare_call = kind == Kind.CALL and name_key and value.keys() & {"arguments", "args"}
        if is_bare_call or _type(value).endswith(types):
            return _shape(kind, value, name_key, body_keys)
    return None


def _part(value: dict[str, Any]) -> Shape | None:
    if _type(value) in ("thinking", "reasoning") or value.get("thought") is True:
        return _shape(Kind.REASONING, value, body_keys=("thinking", "summary", "text", "content"))
    if _type(value) in TEXT_TYPES and (key := _text_key(value, ("text", "content"))):
        text = _shape(Kind.TEXT, value, body_keys=[key])
        return text._replace(rest=[pair for pair in text.rest if pair != (_text_key(value, TYPE_KEYS), _type(value))])
    return None


def _passage(value: dict[str, Any], among_texts: bool) -> Shape | None:
    if key := _text_key(value, PASSAGE_KEYS if among_texts else DOCUMENT_KEYS):
        return _shape(Kind.TEXT, value, body_keys=[key])
    for key in PASSAGE_WRAPPERS:
        if isinstance(inner := value.get(key), dict) and (passage := _passage(inner, among_texts or key == "node")):
            return _inside(value, key, passage)
    return None


def _envelope(value: dict[str, Any]) -> Shape | None:
    keys = [key for key in ENVELOPE_KEYS if is_spoken(value.get(key))]
    # With two, such as an input and an output, their names matter.
    return _shape(Kind.ENVELOPE, value, body_keys=keys) if len(keys) == 1 else None


def _type(value: dict[str, Any]) -> str:
    return str(value[key]) if (key := _text_key(value, TYPE_KEYS)) else ""


def _text_key(value: dict[str, Any], keys: Iterable[str]) -> str | None:
    return next((key for key in keys if isinstance(value.get(key), str) and value[key]), None)


def _shape(kind: Kind, value: dict[str, Any], title_key: str | None = None, body_keys: Iterable[str] = ()) -> Shape:
    filled = [key for key in body_keys if not is_empty(value.get(key))]
    # Gemini and OpenAI name a lone call by its key, which is all that marks it as one.
    body = [{key: value[key]} if key == "function_call" else value[key] for key in filled]
    rest = [(key, one) for key, one in value.items() if key != title_key and key not in filled]
    return Shape(kind, value[title_key] if title_key else "", body, rest)


def _inside(wrapper: dict[str, Any], key: str, shape: Shape) -> Shape:
    return shape._replace(rest=shape.rest + [pair for pair in wrapper.items() if pair[0] != key])
