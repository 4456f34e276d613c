"""The system's Firefox, by its Marionette protocol. Playwright drives only its own build."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.browsing import PATIENCE_MILLISECONDS
from tests.servers import free_port
from tests.serving import wait_for


class Firefox:
    """Each message is its length, a colon and JSON. Commands are those of WebDriver."""

    def __init__(self, wire):
        self._wire = wire
        self._read()
        self.send("NewSession", timeouts={"implicit": PATIENCE_MILLISECONDS})

    def _read(self):
        length = b""
        while (letter := self._wire.read(1)) not in {b":", b""}:
            length += letter
        return json.loads(self._wire.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._wire.write(b"%d:%b" % (len(message), message))
        self._wire.flush()
        *_, error, answer = self._read()
        assert not error, error
        return answer.get("value")

    def find(self, selector):
        """The id of the first element that matches, once there is one."""
        (element,) = self.send("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.send("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.send("ElementClear", id=(element := self.find(selector)))
        self.send("ElementSendKeys", id=element, text=text)

    def text(self, selector):
        return self.send("GetElementText", id=self.find(selector))


@contextmanager
def firefox(folder):
    """It keeps its profile and its downloads in `folder`, and looks up no host's name."""
    port, profile = free_port(), folder / "profile"
    preferences = {"marionette.port": port, "network.dns.disabled": True, "ui.prefersReducedMotion": 1}
    preferences |= {"browser.download.folderList": 2, "browser.download.dir": str(folder)}
    preferences["browser.download.alwaysOpenPanel"] = False
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))

    def connect():
        assert process.poll() is None
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port))

    command = [shutil.which("firefox"), "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            with wait_for(connect, what="Firefox") as connection, connection.makefile("rwb") as wire:
                yield Firefox(wire)
        finally:
            process.terminate()
