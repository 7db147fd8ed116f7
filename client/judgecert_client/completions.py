"""Turning an OpenAI-compatible chat completion into a judgement."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from judgecert_client.answers import Unreadable, read_answer
from judgecert_client.contracts import Cell
from judgecert_client.judging import Judgement, Usage
from judgecert_client.scoring.faults import complaint

KEPT_CHARACTERS = 500
# What servers call an answer that the model itself ended. Some give no reason at all.
FINISHED = {"", "stop", "stop_sequence", "eos", "eos_token", "end_turn", "complete", "completed", "normal"}
SPENT = {"prompt_tokens": "input_tokens", "completion_tokens": "output_tokens", "cost": "cost"}
MOST_SPENT = 1e15


def read_completion(cell: Cell, completion: Any, shown: str) -> Judgement:
    """Read the endpoint's reply. `shown` is the material that the model was given."""
    usage = _usage(completion)
    match completion:
        case {"choices": [{"finish_reason": "error"} as choice, *_]}:
            said = complaint(choice.get("error"))
            judgement = _no_answer(cell.model, f"The endpoint broke off the answer. {said}")
        case {"model": str(model), "choices": [{"message": dict()} as choice, *_]} if model:
            judgement = _read_choice(cell, model, choice, usage, shown)
        case {"model": str(model)} if model:
            judgement = _no_answer(model, f"The reply holds no answer. {complaint(completion)}")
        case _:
            judgement = _no_answer(cell.model, f"The reply does not say which model served. {complaint(completion)}")
    return replace(judgement, usage=usage)


def _read_choice(cell: Cell, model: str, choice: Mapping[str, Any], usage: Usage, shown: str) -> Judgement:
    message, ending = choice["message"], str(choice.get("finish_reason") or "").casefold()
    text, limit = _text(message, "text"), cell.params.get("max_completion_tokens", cell.params.get("max_tokens"))
    if refusal := message.get("refusal") or _text(message, "refusal"):
        error = f"The model refused: {refusal}"
    elif ending not in FINISHED:
        error = f"The answer was cut off (finish_reason: {ending}): {text}"
    elif limit and usage.get("output_tokens") == limit:  # Some servers say "stop" even then.
        error = f"The answer was cut off at the limit of {limit} tokens: {text}"
    elif not text.strip():
        error = "The model's answer is empty."
    else:
        try:
            answer = read_answer(cell, text, shown)
            return Judgement(answer.scores, model, answer.critique, answer.quotes)
        except Unreadable as doubt:
            error = f"The answer cannot be read, as {doubt}: {text}"
    return Judgement({}, model, error=error[:KEPT_CHARACTERS].strip(), answered=True)


def _text(message: Mapping[str, Any], kind: str) -> str:
    """Join a message's chunks of one kind. Those that hold reasoning are of another."""
    content = message.get("content")
    chunks = content if isinstance(content, list) else [content]
    typed = [chunk if isinstance(chunk, dict) else {"text": chunk} for chunk in chunks]
    wanted = [chunk.get(kind) for chunk in typed if chunk.get("type", "text") in (kind, f"output_{kind}")]
    return "".join(text for text in wanted if isinstance(text, str))


def _no_answer(model: str, error: str) -> Judgement:
    return Judgement({}, model, error=error.strip(), answered=False)


def _usage(completion: Any) -> Usage:
    """Take what the reply says that it spent, leaving out anything that the server would refuse a call for."""
    usage = {}
    match completion:
        case {"usage": dict(given)}:
            for theirs, ours in SPENT.items():
                spent: Any = given.get(theirs)
                if type(spent) in ((int, float) if ours == "cost" else (int,)) and 0 <= spent <= MOST_SPENT:
                    usage[ours] = spent
    return cast(Usage, usage)
