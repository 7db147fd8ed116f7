import asyncio
import io

import pytest

from judgecert_client import Draft
from tests.client.support import REQUEST, THREE, Script, ending, judge


def stream(*pieces):
    for piece in pieces:
        if isinstance(piece, Exception):
            raise piece
        yield piece


async def streaming(request, feedback):
    for piece in ["go", "od"] if feedback else ["bad", " a"]:
        yield piece


def test_a_stream_is_judged_stored_and_delivered_as_its_text(client, server):
    script = Script(stream("bad", None, " a"), Draft(io.StringIO("go\nod"), absence=False))
    assert ending(client.reflect(THREE, REQUEST, script, judge)) == ("go\nod", "passed", False, 2)
    assert [(call["output"], call.get("absence")) for call in server.calls] == [("bad a", None), ("go\nod", False)]
    assert script.feedback[1].draft.output == "bad a"


def test_a_stream_that_breaks_off_is_never_judged(client, server):
    result = client.reflect(THREE, REQUEST, Script("bad a", stream("good", OSError())), judge)
    assert (ending(result), len(server.calls)) == (("bad a", "producer_failed", True, 1), 1)


def test_a_stream_of_other_things_is_named_as_the_fault(client):
    with pytest.raises(TypeError, match="text of each chunk, not a dict"):
        client.reflect(THREE, REQUEST, Script(stream({"delta": "good"})), judge)


def test_an_async_stream_needs_the_async_client(server):
    async def run():
        async with server.async_client() as client:
            return await client.reflect(THREE, REQUEST, streaming, judge)

    assert ending(asyncio.run(run())) == ("good", "passed", False, 2)
    with server.client() as client, pytest.raises(TypeError, match="AsyncClient"):
        client.reflect(THREE, REQUEST, streaming, judge)
