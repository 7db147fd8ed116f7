"""Reading a response, and what is known of its producer, from the attributes that each convention uses.

Only named attributes are read, since others on the span may hold a verdict that no reviewer should see.
"""

from typing import Any

from core import limits
from telemetry.records import Attributes, decoded, indexed

REDACTED = "__REDACTED__"  # What OpenInference writes when content is hidden.
# Each field of a call, with the attributes that may give it, best first.
PRODUCER_KEYS = {
    "producer": ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
    "group": ("gen_ai.conversation.id", "session.id"),
    "usage.producer.input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.aggregated_usage.input_tokens",
        "llm.token_count.prompt",
    ),
    "usage.producer.output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.aggregated_usage.output_tokens",
        "llm.token_count.completion",
    ),
    "usage.producer.cost": ("llm.cost.total",),
}


def response_fields(attributes: Attributes) -> Attributes:
    """Give `output`, with `input` and `context` where there are any, or nothing if no response was captured."""
    for read in (_gen_ai, _open_inference, _pydantic_ai, _flattened_messages, _logfire):
        fields = {name: value for name, value in read(attributes).items() if value not in (None, [], {}, REDACTED)}
        if "output" in fields:
            return fields
    return {}


def producer_fields(attributes: Attributes) -> Attributes:
    """Give the producer's name, group and usage. A value that a call could not hold is left out."""
    return {
        field: attributes[key]
        for field, keys in PRODUCER_KEYS.items()
        for key in reversed(keys)
        if _fits(field, attributes.get(key))
    }


def _gen_ai(attributes: Attributes) -> Attributes:
    asked, said = (decoded(attributes.get(f"gen_ai.{side}.messages")) for side in ("input", "output"))
    return _conversation(asked, said, attributes)


def _open_inference(attributes: Attributes) -> Attributes:
    """Read a span's input and output. A model's whole reply has an id, which would make each repeat look new."""
    text = _flattened_messages(attributes)["output"]
    fields = {side: attributes.get(f"{side}.value") for side in ("input", "output")}
    return fields | {"output": text} if fields["output"] and isinstance(text, str) else fields


def _pydantic_ai(attributes: Attributes) -> Attributes:
    """Read an agent's run, whose last message repeats its result."""
    messages, result = decoded(attributes.get("pydantic_ai.all_messages")), attributes.get("final_result")
    return _conversation(messages[:-1] if isinstance(messages, list) else messages, result, attributes)


def _flattened_messages(attributes: Attributes) -> Attributes:
    """Read OpenInference's messages, or those of instrumentations that predate `gen_ai.output.messages`."""
    asked, said = (
        [
            {key.removeprefix("message."): value for key, value in message.items()}
            for message in indexed(attributes, newer) or indexed(attributes, older)
            if REDACTED not in message.values()
        ]
        for newer, older in (("llm.input_messages", "gen_ai.prompt"), ("llm.output_messages", "gen_ai.completion"))
    )
    return _conversation(asked, said, attributes)


def _logfire(attributes: Attributes) -> Attributes:
    """Read a function's recorded arguments and return value, as pydantic-evals leaves them."""
    match decoded(attributes.get("logfire.json_schema")):
        case {"properties": {"return": _, **arguments}}:
            given = {name: decoded(attributes[name]) for name in arguments if name in attributes}
            return {"input": given, "output": attributes.get("return")}
    return {}


def _conversation(asked: Any, said: Any, attributes: Attributes) -> Attributes:
    """Take the user's last turn as the input, and the turns before it as the context."""
    instructions = decoded(attributes.get("gen_ai.system_instructions"))
    context = [{"role": "system", "parts": instructions}] if instructions else []
    match asked:
        case [*earlier, {"role": "user"} as last]:
            context, asked = context + earlier, [last]
    return {"context": context, "input": _plain(asked), "output": _plain(said)}


def _plain(messages: Any) -> Any:
    """Give a lone message of text alone as that text, so that it is the same response when reported by a client."""
    match messages:
        case [{"parts": [{"type": "text", "content": str(text)}]}]:
            return text
        case [{"content": str(text), **rest}] if rest.keys() <= {"role", "finish_reason"}:
            return text
    return messages


def _fits(field: str, value: Any) -> bool:
    if not field.startswith("usage."):
        return isinstance(value, str) and 0 < len(value) <= limits.NAME_CHARACTERS and value.isprintable()
    is_amount = type(value) in (int, float) and 0 <= value <= limits.USAGE_AMOUNT
    return is_amount and not (field.endswith("_tokens") and value % 1)
