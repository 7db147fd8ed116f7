import httpx
import pytest

from judgecert_client import FakeServer
from tests.client.model import Model
from tests.client.support import THREE, either_client
from tests.client.terminal import Terminal
from tests.support.servers import serving


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """Makes a client of each kind in turn, for a real address or for a function that plays the server."""
    made = []

    def connect(server, token="token", **options):
        if callable(server):
            server, options["transport"] = "http://judgecert.invalid", httpx.MockTransport(server)
        made.append(either_client(request.param, server, token, **{"time_limit": 30} | options))
        return made[-1]

    yield connect
    for client in made:
        client.close(0)


@pytest.fixture
def server():
    return FakeServer(THREE)


@pytest.fixture
def client(connect, server):
    return connect(server.handle)


@pytest.fixture
def terminal(site, tmp_path):
    return Terminal(site, tmp_path)


@pytest.fixture
def model(terminal):
    with serving(model := Model()) as url:
        terminal.env["OPENAI_BASE_URL"] = url
        yield model
