"""Buttons act once, and are offered only where the server allows them."""

import re
from uuid import uuid4

from playwright.sync_api import expect

from tests.specs import endless_world, small_world


def slow_double_click(page, button):
    """The first click's request is long answered when the second comes."""
    button.hover()
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.mouse.down()
        page.mouse.up()
    expect(page.locator("body.acting")).to_have_count(0)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_starting_extending_and_sharing_act_once(server, visit):
    page, tag, original = visit.page, str(uuid4()), server.submit(small_world(10))
    page.goto(f"/new?run={original}")
    page.get_by_label("Tags").fill(tag)
    # A third click comes while the next page loads.
    page.evaluate("addEventListener('beforeunload', () => setTimeout(() => document.querySelector('#submit').click()))")
    page.get_by_role("button", name="Start the run").dblclick()
    expect(page.locator("#status")).to_have_text("finished")
    (run,) = server.get("/api/runs", tag=tag)

    def extend(click):
        page.locator("[data-open=extend]").click()
        expect(page.get_by_label("More iterations")).not_to_have_value("5")
        page.get_by_label("More iterations").fill("5")
        click(page.locator("#extend .primary"))
        expect(page.locator("#extend")).to_be_hidden()
        return server.wait(run["id"])["iterations"]

    assert extend(lambda button: button.dblclick()) == 15
    page.route("**/extend", lambda route: (route.fetch(), route.abort()), times=1)
    assert extend(lambda button: button.click()) == 20
    visit.excuse("ERR_FAILED")

    page.get_by_role("button", name="Share").click()
    page.evaluate("document.querySelector('#share').style.marginBottom = '20px'")  # so that its buttons stay in place
    slow_double_click(page, page.get_by_role("button", name="Create a link"))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.locator("#share").get_by_role("button", name="Copy").click()
    expect(page.locator("#share [data-copy]")).to_have_text("Copied")
    assert re.fullmatch(rf"{server.url}/s/\w+/runs/{run['id']}", page.evaluate("navigator.clipboard.readText()"))
    assert len(server.get("/api/shares", run=run["id"])) == 1

    server.post("/api/shares", {"runs": [run["id"], original]})
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Share").click()
    for answer, left in (("Go back", 2), ("Revoke the link", 1)):
        page.locator("#share-list li", has_text="To a comparison of 2 runs").get_by_role("button").click()
        page.get_by_role("button", name=answer).click()
        expect(page.locator("#share-list li")).to_have_count(left)
        assert len(server.get("/api/shares", run=run["id"])) == left


def test_the_list_offers_a_member_only_what_the_server_allows(server, open_window):
    word, token = uuid4().hex, server.post("/api/tokens", {"name": str(uuid4())})["token"]

    def submit(name, spec, kind="runs", **headers):
        labels = {"name": f"{word} {name}", "tags": [name]}
        return server.http.post(f"/api/{kind}", json=spec | labels, headers=headers).json()["id"]

    member = {"Authorization": f"Bearer {token}"}
    others, done, doomed = (
        submit("others", small_world(2)),
        *(submit(n, small_world(2), **member) for n in ("done", "doomed")),
    )
    submit("member", small_world(2) | {"sweep": {}}, "sweeps", **member)
    held = submit("held", endless_world(), **member)
    server.post(f"/api/runs/{held}/pause")
    for run in server.get("/api/runs", search=word):
        server.wait(run["id"])

    page = open_window(server.url).page
    page.goto(f"{server.url}/?search={word}&token={token}")
    buttons = page.locator("#selection button:visible")
    page.locator(f"#pick-{others}").check()
    expect(buttons).to_have_text(["Clear"])
    page.get_by_label("Select every run").check()
    expect(buttons).to_have_text(["Clear", "Cancel 1 of them", "Delete 3 of them"])

    page.get_by_role("link", name="held", exact=True).click()
    expect(page.get_by_label("Search")).to_have_value(word)
    expect(page.locator("#selected")).to_have_text("5 runs selected, 4 not shown here")
    server.http.delete(f"/api/runs/{doomed}")
    expect(page.locator("#selected")).to_contain_text("4 runs selected")
    assert doomed not in page.locator("#compare").get_attribute("href")
    page.locator("#delete").click()
    assert sorted(page.locator("#confirm li").all_inner_texts()) == [f"{word} done", f"{word} held"]
    page.get_by_role("button", name="Delete 2 runs").click()
    expect(page.locator("#selected")).to_contain_text("2 runs selected")
    left = {run["id"] for run in server.get("/api/runs", search=word)}
    assert len(left) == 2 and not left & {done, held}


def test_a_sweep_is_imported_renamed_and_found(server, visit, tmp_path):
    page, name = visit.page, uuid4().hex
    sweep = server.post("/api/sweeps", small_world(2) | {"sweep": {}})
    server.wait(sweep["runs"][0])
    (tmp_path / "sweep.zip").write_bytes(server.http.get(f"/api/sweeps/{sweep['id']}/bundle").content)
    (tmp_path / "notes.zip").write_text("no bundle")
    server.http.delete(f"/api/sweeps/{sweep['id']}")

    page.goto("/sweeps")
    page.get_by_role("button", name="Import a bundle").click()
    page.get_by_label("Bundle", exact=True).set_input_files(tmp_path / "notes.zip")
    page.locator("#import .primary").click()
    expect(page.locator("#import .fault")).to_contain_text("bundle")
    visit.excuse("422")
    page.get_by_label("Bundle", exact=True).set_input_files(tmp_path / "sweep.zip")
    page.locator("#import .primary").click()
    expect(page.locator("h1")).to_have_text("sweep on world")

    page.locator("#more summary").click()
    page.get_by_role("button", name="Edit name, tags and notes").click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Tags, one to a line").fill(f"{name}, kept")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name=f"{name}, kept").click()
    expect(page.locator("a[id^=sweep-]")).to_have_text([name])
    page.get_by_label("Search").fill("nothing like this")
    expect(page.get_by_text("No sweep matches")).to_be_visible()


def test_a_token_in_curly_quotes_signs_in(server, open_window):
    visit = open_window(server.url)
    visit.page.goto(server.url)
    for token, answer in (("токен", "That token is not valid here."), (f"“{server.token}” ", "New run")):
        visit.page.get_by_label("Token").fill(token)
        visit.page.keyboard.press("Enter")
        expect(visit.page.get_by_text(answer)).to_be_visible()
    visit.excuse("401")
