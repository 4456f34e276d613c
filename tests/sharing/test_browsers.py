"""Cookies and the headers that protect a reader."""

import pytest

from tests.specs import small_world


@pytest.fixture
def sign_in(holding):
    """Makes clients that have followed a link with a token, and that go on under the key to which it led."""

    def follow(token):
        browser = holding()
        browser.base_url = browser.get("/", params={"token": token}, follow_redirects=True).raise_for_status().url
        return browser

    return follow


@pytest.fixture
def signed_in(server, sign_in):
    return sign_in(server.token)


def test_a_client_with_a_cookie_jar_gets_the_page_of_a_link(server, holding, items):
    page = holding().get(f"/runs/{items.runs[0]}", params={"first": 3, "token": server.token}, follow_redirects=True)
    assert "private name 0" in page.text
    assert dict(page.url.params) == {"first": "3"}


def test_the_cookie_is_not_the_token_and_cannot_be_traded_for_one(server, holding, signed_in):
    (cookie,) = (each for each in signed_in.cookies.jar if each.path != "/")
    assert (cookie.has_nonstandard_attr("HttpOnly"), cookie.get_nonstandard_attr("SameSite")) == (True, "lax")
    assert server.token not in cookie.value
    assert holding(cookie.value).get("/api/runs").status_code == 401
    for path in ("/api/tokens", "/sign-in"):
        assert signed_in.post(path, json={"name": "x"}, headers={"Origin": server.url}).status_code == 403

    def status(key, value):
        return holding(cookies={f"elude-{key}": value}).get(f"/b/{key}/api/runs").status_code

    key, (holder, expires, signature) = cookie.path.removeprefix("/b/"), cookie.value.split(".")
    assert (status(key, cookie.value), status("0" * 32, cookie.value)) == (200, 401)
    for forged in (f"{holder}.{int(expires) + 1}.{signature}", "..", "", server.token):
        assert status(key, forged) == 401


def test_a_link_never_signs_in_under_a_key_that_was_given_to_it(server, holding):
    given = f"/b/{'0' * 32}/"
    assert holding().get(given, params={"token": server.token}, follow_redirects=True).url.path != given


@pytest.mark.parametrize("then", ["//elsewhere.example", "http://elsewhere.example", "\\\\elsewhere.example"])
def test_signing_in_leads_to_no_other_host(server, holding, then):
    answer = holding().get(f"/b/{'0' * 32}/sign-in", params={"token": server.token, "then": then})
    assert answer.next_request.url.host == "127.0.0.1"


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "navigate"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_cannot_write_with_the_cookie(signed_in, headers):
    assert signed_in.post("/api/runs", json=small_world(10), headers=headers).status_code == 403


def test_another_site_can_link_here_but_not_embed(server, signed_in):
    elsewhere = {"Sec-Fetch-Site": "same-site"}
    assert signed_in.get("/", headers=elsewhere | {"Sec-Fetch-Mode": "navigate"}).status_code == 200
    assert signed_in.get("/api/runs", headers=elsewhere | {"Sec-Fetch-Mode": "no-cors"}).status_code == 403
    for own in ({"Origin": server.url}, {"Sec-Fetch-Site": "same-origin"}):
        assert signed_in.post("/api/runs", json=small_world(10), headers=own).status_code == 201


def test_a_sign_in_has_its_tokens_role_and_ends_with_it(server, sign_in, account):
    viewer = account("viewer")
    browser = sign_in(viewer.token)
    assert browser.get("/api/me").json() == {"name": viewer.name, "role": "viewer"}
    server.http.delete(f"/api/tokens/{viewer.id}")
    assert browser.get("/api/me").status_code == 401


def test_a_link_leaves_the_sign_in_alone_and_gains_nothing_from_it(server, signed_in, items):
    share = server.post("/api/shares", {"run": items.runs[0]})
    assert signed_in.get(share["url"]).status_code == 200
    assert signed_in.get(f"{server.url}/s/{share['token']}/api/runs").status_code == 403
    assert signed_in.get("/", params={"token": share["token"]}).status_code == 403
    assert signed_in.get("/api/me").json()["role"] == "owner"


@pytest.mark.parametrize("path", ["/", "/new", "/api/runs", "/nothing", "/s/guess/runs/x", "/?token=guess"])
def test_every_answer_has_a_policy_and_sends_no_referrer(signed_in, path):
    headers = signed_in.get(path).headers
    policy = dict(part.split(" ", 1) for part in headers["content-security-policy"].split("; "))
    assert (policy.get("script-src", policy["default-src"]), policy["frame-ancestors"]) == ("'self'", "'none'")
    assert (headers["referrer-policy"], headers["x-content-type-options"]) == ("no-referrer", "nosniff")


def test_compression_is_for_other_machines_and_spares_the_stream(server, items):
    run, afar = f"/api/runs/{items.runs[0]}", {"X-Forwarded-For": "192.0.2.7"}
    near, far = (server.http.get(f"{run}/metrics", headers=headers) for headers in ({}, afar))
    assert (near.headers.get("content-encoding"), far.headers["content-encoding"]) == (None, "gzip")
    assert near.content == far.content
    assert "content-encoding" not in server.http.get(f"{run}/stream", headers=afar).headers
