"""`elude serve`."""

import errno
import socket
from pathlib import Path
from typing import Annotated

import typer

from elude.core.errors import EludeError
from elude_store.folder import DEFAULT_PORT

app = typer.Typer()
PluginFiles = Annotated[
    list[Path] | None, typer.Option("--plugin", help="A Python file that defines problems or learners.")
]


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise EludeError(f"port {port} is already in use; stop what is using it, or pass --port") from None
        raise EludeError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # Connections inherit it. asyncio sets it only on its own sockets, and without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


@app.command(rich_help_panel="Running a service")
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = DEFAULT_PORT,
    demo: Annotated[bool, typer.Option("--demo", help="Submit the paper's experiment if there are no runs.")] = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the dashboard.")] = False,
    plugin: PluginFiles = None,
) -> None:
    """Serve the API and the dashboard. With no ELUDE_BROKER_URL set, it runs the workers too."""
    listener = _listen(host, port)
    from elude_cli.service.server import serve_on

    serve_on(listener, plugin or [], demo=demo, open_browser=not no_browser)
