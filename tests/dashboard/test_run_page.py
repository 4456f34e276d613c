from playwright.sync_api import expect

from tests.serving import Server
from tests.specs import endless_world, small_world

MARKUP = "<img src=x onerror=alert(1)> & </script>"
GAPLESS = "lines.best.x.slice(0, 600).every((x, at) => x === at + 1)"


def slow_world(iterations):
    return small_world(iterations, steps=3000)


def set_hidden(page, hidden):
    page.evaluate(
        """(value) => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def test_a_live_run_grows_keeps_the_view_and_obeys(server, visit):
    page, run = visit.page, server.submit(slow_world(1_000_000))
    page.goto(f"/runs/{run}?first=0&last=600")
    visit.wait_until_drawn("fitness", "lines.best.x?.length > 1")
    visit.plot("fitness").locator(".legendtoggle").last.click()
    visit.wait_until_drawn("fitness", "lines.mean.visible === 'legendonly'")
    seen = server.get(f"/api/runs/{run}")["iteration"]
    visit.wait_until_drawn("fitness", f"lines.best.x.length > {min(seen + 15, 600)} && {GAPLESS}")
    visit.wait_until_drawn("fitness", "lines.mean.visible === 'legendonly' && layout.xaxis.range[1] === 600")
    assert "fitness.hide=series-2" in page.url

    with page.expect_event("requestfailed", lambda request: "/stream" in request.url):
        set_hidden(page, True)
    with page.expect_request(lambda request: "/stream" in request.url):
        set_hidden(page, False)

    for button, status in (("Pause", "paused"), ("Resume", "running")):
        page.get_by_role("button", name=button).first.click()
        expect(page.locator("#status")).to_have_text(status)
    page.get_by_role("button", name="Cancel run").click()
    page.locator("#confirm").get_by_role("button", name="Cancel run").click()
    expect(page.locator("#status")).to_have_text("cancelled")
    expect(page.locator("#iteration")).to_have_text(f"{server.get(f'/api/runs/{run}')['iteration']:,}")


def test_a_dropped_stream_resumes_with_no_gap_or_duplicate(tmp_path, open_window):
    with Server(tmp_path, ELUDE_CONCURRENCY=1) as server:
        visit, run = open_window(server.url), server.submit(slow_world(1_000_000))
        server.wait(run, lambda run: run["iteration"] > 0)
        with visit.page.expect_response(lambda response: "/stream" in response.url):
            visit.page.goto(f"{server.url}/runs/{run}?token={server.token}")
        expect(visit.page.locator("#replay-caption")).to_contain_text("grazing")
        # With no more views, whatever is drawn from here on came by the stream.
        visit.page.route("**/views/runs/*", lambda route: route.abort())
        server.stop()
        expect(visit.page.locator("#trouble")).to_contain_text("cannot be reached")
        server.start()
        seen = server.get(f"/api/runs/{run}")["iteration"]
        visit.wait_until_drawn("fitness", f"lines.best.x.length > {seen + 5}")
        assert visit.plot("fitness").evaluate("(plot) => plot.data[1].x.every((x, at) => x === at + 1)")
        visit.page.close()
    visit.excuse("net::ERR_")


def test_zooming_replaying_and_exporting(server, visit, finished):
    page = visit.page
    page.goto(f"/runs/{finished['id']}")
    expect(page.locator("#replay-caption")).to_contain_text("iteration 120 · hunting")
    expect(page.locator("#phases tbody tr")).to_have_count(2)
    expect(page.locator("#facts")).to_contain_text(finished["digest"])

    area = visit.plot("fitness").locator(".nsewdrag").first.bounding_box()
    left, middle = area["x"], area["y"] + area["height"] / 2
    page.mouse.click(left + area["width"] / 4, middle)
    expect(page.locator("#replay-caption")).to_contain_text("iteration 30 · grazing")
    page.get_by_role("combobox", name="Task").select_option("survival")
    expect(page.locator("#replay-caption")).to_contain_text("iteration 30 · survival")
    page.get_by_label("Step").press("End")
    deaths = server.get(f"/api/runs/{finished['id']}/replay", iteration=30, tasks="survival")["counts"]["deaths"]
    expect(page.locator("#tally")).to_contain_text(f"deaths {deaths}")

    page.mouse.move(left + area["width"] / 2, middle)
    page.mouse.down()
    page.mouse.move(left + area["width"] * 0.75, middle, steps=4)
    page.mouse.up()
    visit.wait_until_drawn("diversity", "Math.abs(layout.xaxis.range[0] - 60) <= 1 && lines.diversity.x.length < 90")
    page.reload()
    visit.wait_until_drawn("fitness", "Math.abs(layout.xaxis.range[1] - 90) <= 1")
    assert visit.plot("fitness").locator("[clip-path*=http]").count() == 0  # or lines spill once the address changes
    expect(page.locator("#replay-caption")).to_contain_text("iteration 30 · survival")
    page.get_by_role("button", name="Reset zoom").click()
    visit.wait_until_drawn("archive", "layout.xaxis.range[1] === 120 && lines.grazing")
    page.get_by_label("Archive entry").fill("2")
    page.keyboard.press("Tab")
    expect(page.locator("#replay-caption")).to_contain_text("entry 2")
    bar = visit.plot("archive").locator(".bars .point").first
    bar.hover(force=True)
    expect(visit.plot("archive").locator(".hovertext")).to_contain_text("Entry 1")
    bar.click(force=True)
    expect(page.locator("#replay-caption")).to_contain_text("entry 1")

    for ending, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as download:
            page.locator("[data-chart=fitness]").get_by_role("button", name=ending).click()
        assert download.value.path().read_bytes().startswith(start)
        assert download.value.suggested_filename == f"a-finished-run-{finished['id']}-fitness.{ending.lower()}"
    for url in [button.get_attribute("data-download") for button in page.locator("#downloads [data-download]").all()]:
        assert server.http.get(url).status_code == 200, url


def test_extending_relabelling_and_deleting(server, visit):
    page, run = visit.page, server.finish(small_world(20))["id"]
    page.goto(f"/runs/{run}")
    page.get_by_role("button", name="Extend").click()
    page.get_by_label("More iterations").fill("10")
    page.locator("#extend").get_by_label("survival").check()
    page.get_by_label("More iterations").press("Enter")
    expect(page.locator("#phases")).to_contain_text("3. survival")
    visit.wait_until_drawn("fitness", "lines.best.x.length === 30 && layout.xaxis.range[1] === 30")

    page.locator("#more summary").click()
    page.get_by_role("button", name="Edit name").click()
    for field in ("name", "tags", "notes"):
        page.locator(f"#labels [name={field}]").fill(MARKUP)
    page.get_by_role("button", name="Save").click()
    for place in ("h1", ".tag", ".notes"):
        expect(page.locator(place)).to_have_text(MARKUP)

    page.locator("#more summary").click()
    page.get_by_role("button", name="Delete").click()
    page.locator("#confirm .danger").click()
    page.wait_for_url(f"{server.url}/")
    assert server.http.get(f"/api/runs/{run}").status_code == 404


def test_a_maze_on_a_dark_phone(server, open_window):
    run = server.finish({"seed": 1, "problem": {"kind": "maze", "blocks": 5, "runs": 30}})
    visit = open_window(server.url, viewport={"width": 380, "height": 800}, color_scheme="dark", has_touch=True)
    page = visit.page
    page.goto(f"{server.url}/runs/{run['id']}?token={server.token}")
    expect(page.locator("#tally")).to_contain_text("First run")
    expect(page.locator("#tally")).to_contain_text("Last run")
    first, _ = server.get(f"/api/runs/{run['id']}/replay")["episodes"]
    expect(page.locator("#tally")).to_contain_text(f"First run {first['moves']} move")  # at rest, it shows the end
    visit.wait_until_drawn("moves", "layout.shapes[0].label.text === 'shortest path: 5.08'")
    page.get_by_role("button", name="Another animat").click()
    expect(page.locator("#replay-caption")).to_have_text("animat 2 of 5")
    visit.wait_until_drawn("maze", "layout.paper_bgcolor !== 'rgb(255, 255, 255)'")
    expect(page.locator("#tables")).to_contain_text("Knowledge")
    page.get_by_label("Switch between light and dark").click()
    visit.wait_until_drawn("maze", "layout.paper_bgcolor === 'rgb(255, 255, 255)'")
    for path in (f"runs/{run['id']}", "", "new", "sweeps", "workers", f"compare?runs={run['id']}"):
        page.goto(f"{server.url}/{path}")
        expect(page.locator(".loading:visible")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 380, path


def test_the_replay_shows_what_each_species_senses(server, visit):
    species = [
        {"name": "seers", "count": 3, "senses": ["food", "obstacles"]},
        {"name": "moles", "count": 2, "senses": []},
    ]
    problem = {"kind": "world", "steps": 20, "obstacles": 3, "phases": [{"tasks": "grazing", "iterations": 10}]}
    page, run = visit.page, server.finish({"seed": 1, "problem": problem | {"species": species}})
    page.goto(f"/runs/{run['id']}")
    expect(page.locator("#tally")).to_contain_text("seers sense food, obstacles")
    expect(page.locator("#tally")).to_contain_text("moles sense nothing")
    page.get_by_label("Trails").uncheck()
    page.locator("#replay canvas").evaluate(
        "(canvas) => { window.lines = 0; canvas.getContext('2d').moveTo = () => window.lines++; }"
    )
    page.get_by_label("Senses").check()
    assert page.evaluate("window.lines") == 3 * (2 + 2)
    page.reload()
    expect(page.get_by_label("Senses")).to_be_checked()
    expect(page.get_by_label("Trails")).not_to_be_checked()


def test_a_comparison_writes_long_settings_out(server, visit):
    maps = ["OOOO\nO.FO\nOOOO", "OOOOO\nO..FO\nOOOOO"]
    runs = [server.finish({"problem": {"kind": "maze", "map": each, "blocks": 2, "runs": 3}})["id"] for each in maps]
    visit.page.goto(f"/compare?runs={','.join(runs)}")
    expect(visit.page.locator("#setting-rows code")).to_have_count(2)
    assert sorted(visit.page.locator("#setting-rows code").all_inner_texts()) == maps


def test_a_shared_link_is_live_read_only_and_revocable(server, visit, open_window):
    run = server.submit(endless_world())
    server.wait(run, lambda run: run["iteration"] >= 10)
    server.post(f"/api/runs/{run}/pause")
    visit.page.goto(f"/runs/{run}")
    visit.page.get_by_role("button", name="Share").click()
    visit.page.get_by_role("button", name="Create a link").click()
    expect(visit.page.locator("#share-list li")).to_have_count(1)

    guest = open_window(server.url)
    with guest.page.expect_response(lambda response: "/stream" in response.url):
        guest.page.goto(visit.page.locator("[name=link]").input_value())
    expect(guest.page.locator("#replay-caption")).to_contain_text("grazing")
    expect(guest.page.locator("[data-send], [data-open], .bar a")).to_have_count(0)
    visit.page.get_by_role("button", name="Revoke").click()
    visit.page.locator("#confirm .danger").click()
    expect(guest.page.locator("#trouble")).to_contain_text("revoked")
    guest.excuse("404")
    server.post(f"/api/runs/{run}/cancel")


def test_a_late_refusal_does_not_cover_a_newer_replay(visit, finished):
    page, held = visit.page, []
    page.route("**/replay?entry=99", lambda route: held.append(route))
    page.goto(f"/runs/{finished['id']}?entry=99")
    visit.plot("diversity")
    page.locator("#replay").get_by_label("Iteration").fill("20")
    page.keyboard.press("Enter")
    expect(page.locator("#replay-caption")).to_contain_text("iteration 20")
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.locator("#replay-message").is_hidden()
    visit.excuse("422")
