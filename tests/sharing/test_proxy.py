"""The nginx configuration of docs/sharing.md, with a real nginx and a real browser."""

import os
import re
import shutil
import signal
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

from elude_api.client import Client
from tests.browsing import Visit, chromium
from tests.manual import DOCS, blocks
from tests.servers import Daemon
from tests.specs import small_world


class Nginx(Daemon):
    abrupt_end = signal.SIGTERM

    def __init__(self, upstream_port, without=""):
        self.upstream_port, self.without = upstream_port, without

    def prepare(self):
        self.url = f"http://127.0.0.1:{self.port}/elude"
        location = blocks(DOCS / "sharing.md", "nginx")[0].replace(self.without, "")
        temporary = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        site = f"listen 127.0.0.1:{self.port}; {location.replace('8642', str(self.upstream_port))}"
        main = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log access.log; {temporary}"
        (self.folder / "nginx.conf").write_text(f"{main} server {{ {site} }} }}")

    def command(self):
        nginx = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        assert nginx, "nginx is not installed; scripts/test installs it"
        return [nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", timeout=120).is_success


@pytest.fixture(scope="module")
def proxy(server):
    with Nginx(server.port) as running:
        yield running


def test_the_client_and_links_work_under_the_prefix(server, proxy, holding, tmp_path):
    with Client(proxy.url, server.token) as client:
        result = client.run(small_world())
        assert list(client.follow(result.id))[-1]["run"]["digest"] == result.digest
        assert client.import_bundle(client.export(result.id, tmp_path / "run.zip"))["runs"] == [result.id]
        link = client.share(result.id)
    made = holding(server.token, base_url=proxy.url).post("/api/shares", json={"run": result.id}).json()
    for url in (link.url, made["url"]):
        assert url.startswith(f"{proxy.url}/s/")
        assert holding().get(url).status_code == 200
    assert all(link.token not in path.read_text() for path in proxy.folder.glob("*log"))


def test_signing_in_needs_no_header_that_names_the_prefix(server, holding):
    with Nginx(server.port, without="proxy_set_header X-Forwarded-Prefix /elude;") as silent:
        page = holding().get(f"{silent.url}/workers", params={"token": server.token}, follow_redirects=True)
    assert "Workers and queue" in page.text


def test_a_link_made_on_the_page_is_live_until_it_is_revoked(server, proxy, held_run):
    with chromium() as browser:
        # Any request outside the prefix counts as a fault, as does any breach of the content security policy.
        owner, guest = Visit(browser, proxy.url), Visit(browser, proxy.url)
        owner.page.goto(f"{proxy.url}/runs/{held_run}?token={server.token}")
        assert owner.page.url == f"{proxy.url}/runs/{held_run}"
        assert {cookie["path"].partition("/b/")[0] for cookie in owner.context.cookies()} == {"/elude"}
        owner.page.get_by_role("button", name="Share").click()
        owner.page.get_by_role("button", name="Create a link").click()
        field = owner.page.locator("#share-link input")
        expect(field).to_have_value(re.compile(f"^{proxy.url}/s/"))
        link = field.input_value()
        owner.page.close()

        guest.page.goto(link)
        assert guest.page.get_by_role("button", name=re.compile("Share|Resume|Cancel|Delete")).count() == 0
        before = server.post(f"/api/runs/{held_run}/resume")["iteration"]
        guest.wait_until_drawn("fitness", f"data.some((trace) => trace.x?.[trace.x.length - 1] > {before + 20})")
        server.post(f"/api/runs/{held_run}/pause")
        with guest.page.expect_download() as download:
            guest.page.locator("[data-download$='metrics.csv']").first.dispatch_event("click")
        assert download.value.path().read_text().startswith("iteration,best,")
        assert (owner.faults, guest.faults, guest.context.cookies()) == ([], [], [])

        server.http.delete(f"/api/shares/{server.get('/api/shares', run=held_run)[0]['id']}")
        expect(guest.page.get_by_text(re.compile("revoked")).first).to_be_visible()
