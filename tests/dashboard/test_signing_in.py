"""A sign-in as a real browser keeps it."""

import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from elude_api.sign_ins import HINT
from tests.browsing import Visit
from tests.serving import wait_for


@pytest.fixture
def neighbour():
    """Another server on the same host, which notes the headers that it is sent."""
    heard = []

    class Listener(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(dict(self.headers))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<title>neighbour</title>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        running.url, running.heard = f"http://127.0.0.1:{running.server_port}", heard
        yield running
        running.shutdown()


def key_of(page):
    return page.evaluate("localStorage.getItem(`elude-key ${document.baseURI}`)")


def test_what_another_port_is_sent_opens_nothing(server, visit, finished, neighbour):
    page, run = visit.page, finished["id"]
    page.goto(f"/runs/{run}")
    expect(page.locator("h1")).to_have_text(finished["name"])
    key, copied = key_of(page), page.url
    for path in (copied.removeprefix(server.url), "/", "/b/", f"/b/{key[:-1]}", f"/api/runs/{run}"):
        page.goto(neighbour.url + path)
    assert page.evaluate("[document.cookie, localStorage.length]") == ["", 0]
    visit.excuse(f"a request to {neighbour.url}")
    assert key not in str(neighbour.heard)

    def replay(cookies, start):
        """The name read from the run's page and from the API, and the status of a change."""
        headers = {"Cookie": cookies, "Accept": "text/html", "Sec-Fetch-Site": "same-origin", "Origin": server.url}
        with httpx.Client(base_url=server.url + start, headers=headers, follow_redirects=True) as http:
            read = [finished["name"] in http.get(f"{folder}/runs/{run}").text for folder in ("", "/api")]
            return read, http.patch(f"/api/runs/{run}", json={"notes": ""}).status_code

    (overheard,) = {headers["Cookie"] for headers in neighbour.heard}
    for start in ("", f"/b/{'0' * 32}", f"/b/{key}"):
        assert replay(overheard, start) == ([False, False], 401)
    # The same requests do succeed with all that the browser holds.
    held = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in visit.context.cookies())
    assert replay(held, f"/b/{key}") == ([True, True], 200)


def test_plain_addresses_work_and_nothing_to_copy_holds_the_key(server, visit, finished):
    page = visit.page
    page.goto(address := f"{server.url}/runs/{finished['id']}?first=5#top")
    page.locator("#downloads summary").click()
    with page.expect_download() as download:
        page.get_by_label("Events as csv").click()
    assert download.value.failure() is None
    page.get_by_role("button", name="Share").click()
    page.get_by_role("button", name="Create a link").click()
    expect(page.locator("#share-list li")).not_to_have_count(0)
    assert page.url == address
    assert page.locator("#link").input_value().startswith(f"{server.url}/s/")
    assert key_of(page) not in page.evaluate("[...document.links].join()")


def test_going_back_keeps_a_draft_and_the_scrolling(visit):
    page = visit.page
    page.goto("/new")
    page.locator("#text").fill("problem: world")
    page.mouse.wheel(0, 300)
    page.wait_for_function("() => history.state?.text === 'problem: world' && history.state.scrolled > 0")
    scrolled = page.evaluate("history.state.scrolled")
    page.goto("/workers")
    page.go_back()
    expect(page.locator("#text")).to_have_value("problem: world")
    assert page.evaluate("scrollY") == scrolled


def test_a_lapsed_sign_in_asks_again_at_the_same_address(server, open_window):
    visit = open_window(server.url, base_url=server.url)
    visit.page.goto(server.link)
    page, expired = visit.page, key_of(visit.page)
    visit.context.clear_cookies()
    expect(page.locator("#trouble")).to_contain_text("sign-in has ended")
    page.goto("/workers?view=kept")
    page.get_by_label("Token").fill(server.token)
    assert page.url == f"{server.url}/workers?view=kept"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Workers")
    assert page.url == f"{server.url}/workers?view=kept"
    assert key_of(page) != expired
    visit.excuse("401")


def test_a_page_names_who_is_signed_in_and_signs_them_out(server, open_window):
    token = server.post("/api/tokens", {"name": "<i>leaving</i>", "role": "viewer"})["token"]
    visit = open_window(server.url, base_url=server.url)
    page = visit.page
    page.goto("/sign-in")
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(page.locator("#account summary")).to_have_text("owner")
    page.goto(f"/sign-in?token={token}")
    page.locator("#account summary").click()
    expect(page.locator("#account p")).to_have_text("Signed in as <i>leaving</i> (viewer)")
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert key_of(page) is None
    # The owner's sign-in, which the viewer's replaced, is gone too.
    wait_for(lambda: [cookie["name"] for cookie in visit.context.cookies()] == [HINT])
    page.go_back()
    expect(page.locator("h1")).to_have_text("Sign in")
    visit.excuse("401")


def test_with_site_data_blocked_a_share_link_works_and_signing_in_says_why_not(server, browser, finished, tmp_path):
    (tmp_path / "Default").mkdir()
    (tmp_path / "Default/Preferences").write_text('{"profile": {"default_content_setting_values": {"cookies": 2}}}')
    launch = partial(browser.browser_type.launch_persistent_context, tmp_path, executable_path=shutil.which("chromium"))
    # Playwright's lighter build of Chromium reads no preferences.
    visit = Visit(SimpleNamespace(new_context=partial(launch, channel="chromium")), server.url)
    with visit.context:
        visit.page.goto(server.post("/api/shares", {"run": finished["id"]})["url"])
        visit.plot("fitness")
        visit.page.locator("#theme").click()
        expect(visit.page.locator("html")).to_have_attribute("data-theme", "dark")
        assert visit.faults == []
        visit.page.goto(server.link)
        expect(visit.page.get_by_text("blocks cookies and site data")).to_be_visible()
