"""Costly requests that stay open, for tests and benchmarks."""

import socket

SLOW_REPLAYS = {"steps": 1_000_000, "agents": 40}
"""Settings of a world whose replay takes seconds."""


def ask(server, token, path, body=b""):
    """The connection of a request that has been sent. Closing it is leaving."""
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
    connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
    return connection
