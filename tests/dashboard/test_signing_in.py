"""A sign-in as a real browser keeps it."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect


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
    assert page.locator("[name=link]").input_value().startswith(f"{server.url}/s/")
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
    page, lapsed = visit.page, key_of(visit.page)
    visit.context.clear_cookies()
    expect(page.locator("#toast")).to_contain_text("sign-in has ended")
    page.goto("/workers?view=kept")
    page.get_by_label("Token").fill(server.token)
    assert page.url == f"{server.url}/workers?view=kept"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Workers")
    assert page.url == f"{server.url}/workers?view=kept"
    assert key_of(page) != lapsed
    visit.excuse("401")
