"""The server process: API, dashboard and, by default, workers."""

import html
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from types import FrameType
from urllib.parse import quote

import uvicorn

import elude_dashboard
from elude.spec.model import Spec
from elude_api.app import create_app
from elude_api.service import Service
from elude_cli.service.lifecycle import begin, end, on_stop_signal
from elude_store import runs
from elude_store.tokens import OWNER_NAME

BROWSER_SECONDS = 60
"""How long a browser may take to start."""
DEMO = {"name": "The paper's five phases", "seed": 1, "problem": {"kind": "world"}, "learner": {"kind": "elude"}}


class Server(uvicorn.Server):
    def __init__(self, service: Service) -> None:
        app = create_app(service)
        elude_dashboard.install(app)
        # The access log would record the token in the sign-in link.
        super().__init__(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1))
        self.service = service

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.service.stopping.set()
        self.should_exit = True


def serve_on(listener: socket.socket, plugin_files: list[Path], demo: bool, open_browser: bool) -> None:
    service = Service.open(begin(plugin_files))
    server = Server(service)
    page = _submit_demo(service) if demo else "/"
    # uvicorn takes the signals over a moment later; one that comes before that must not be lost.
    on_stop_signal(server.handle_exit)
    address = _address_of(listener)
    with service.config.folder.announce(address):
        _invite(service, address, page, open_browser)
        service.start()
        server.run([listener])
    end(service.stop)


def _submit_demo(service: Service) -> str:
    """The page to open: the demo's, if the store was empty."""
    with service.database.write() as connection:
        if runs.count(connection, runs.Filter()):
            return "/"
        return f"/runs/{runs.add(connection, Spec.parse(DEMO), OWNER_NAME).id}"


def _address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _invite(service: Service, address: str, page: str, open_browser: bool) -> None:
    link = f"{address}{page}?token={quote(service.owner_token, safe='')}"
    # Whoever set ELUDE_TOKEN knows it already, and this output often goes to a log that others can read.
    how, shown = (
        ("Sign in with ELUDE_TOKEN", address + page) if service.config.token else ("This link signs you in", link)
    )
    print(f"elude is ready. {how}; Ctrl-C stops the server.\n\n    {shown}\n", flush=True)
    if open_browser:
        threading.Thread(target=_open_in_browser, args=[link, service.stopping], daemon=True).start()


def _open_in_browser(link: str, stopping: threading.Event) -> None:
    """Other users can read a browser's command line, so the link goes by way of a private file.

    A confined browser, such as Ubuntu's snaps, reads the home folder but neither hidden folders nor /tmp.
    """
    with suppress(webbrowser.Error, OSError):  # the link has been printed
        webbrowser.get()  # raises if there is none
        with tempfile.NamedTemporaryFile("w", prefix="elude-sign-in-", suffix=".html", dir=Path.home()) as redirect:
            print(f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">', file=redirect, flush=True)
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[Path(redirect.name).as_uri()], daemon=True).start()
            stopping.wait(BROWSER_SECONDS)
