"""A small closed-loop load on a loopback server, lean enough to leave the machine to what it measures."""

import selectors
import socket
import time
from collections.abc import Iterator
from typing import NamedTuple

CONNECTIONS = 4


class Load(NamedTuple):
    seconds: float
    latencies: list[float]


def request(path: str, token: str, body: bytes = b"") -> bytes:
    head = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


def drive(port: int, requests: Iterator[bytes], seconds: float) -> Load:
    """Every reply must be a 200 whose body is one JSON object."""
    latencies, began = [], time.perf_counter()
    with selectors.DefaultSelector() as selector:
        for _ in range(CONNECTIONS):
            connection = socket.create_connection(("127.0.0.1", port))
            connection.sendall(next(requests))
            selector.register(connection, selectors.EVENT_READ, [time.perf_counter(), b""])
        while selector.get_map():
            if not (ready := selector.select(60)):
                raise TimeoutError("the server stopped answering")
            for key, _ in ready:
                connection, state = key.fileobj, key.data  # type: ignore[assignment]
                state[1] += connection.recv(65536)
                if not state[1].startswith(b"HTTP/1.1 200"):
                    raise RuntimeError(state[1][:500])
                if not state[1].endswith((b"}", b"\r\n0\r\n\r\n")):
                    continue
                now = time.perf_counter()
                latencies.append(now - state[0])
                if now - began < seconds:
                    connection.sendall(next(requests))
                    state[:] = now, b""
                else:
                    selector.unregister(connection)
                    connection.close()
    return Load(time.perf_counter() - began, latencies)
