"""What is saved, copied or clicked is what the page shows."""

import csv
import html
import io
import re

import pytest
from playwright.sync_api import expect

from tests.specs import endless_world, small_world

MAZE = {"kind": "maze", "blocks": 2, "runs": 12}


@pytest.fixture(scope="module")
def sweep(server):
    """It has more cells than a chart draws."""
    grid = {"learner.particles": list(range(8, 22))}
    spec = small_world(20, learner={"kind": "pso"}) | {"name": "swarms", "sweep": {"seeds": 2, "grid": grid}}
    made = server.post("/api/sweeps", spec)
    for run in made["runs"]:
        server.wait(run)
    return made["id"]


def saved(page, control, **click):
    with page.expect_download() as download:
        control.click(**click)
    return download.value.path().read_text()


def download(page, label, **click):
    page.locator("#downloads").evaluate("(menu) => menu.open = true")
    return saved(page, page.get_by_label(label), **click)


def leaders(sweep):
    best = sorted(sweep["table"], key=lambda row: row["rank"])[:12]
    return [row["label"] for row in sweep["table"] if row in best]


def test_the_ranking_measure_reaches_the_chart_the_table_and_the_report(server, visit, sweep):
    page, usual = visit.page, server.get(f"/api/sweeps/{sweep}/table")
    tables = (server.get(f"/api/sweeps/{sweep}/table", measure=each["name"]) for each in usual["measures"])
    chosen = next(each for each in tables if leaders(each) != leaders(usual))
    page.goto(f"/sweeps/{sweep}?last=15")
    page.get_by_label("Rank by").select_option(chosen["measure"])
    expect(visit.plot("held_out").locator(".legendtext")).to_have_text(leaders(chosen))
    rows = csv.DictReader(io.StringIO(download(page, "A row for each cell as csv", button="middle")))
    assert [int(row["rank"]) for row in rows] == [row["rank"] for row in chosen["table"]]
    busy = {"status": 503, "headers": {"Retry-After": "1"}, "json": {"detail": "busy"}}
    page.route("**/report.html?*", lambda route: route.fulfill(**busy), times=1)
    report = download(page, "Report, in one file as html")
    visit.excuse("503")
    assert html.escape(chosen["verdict"]) in report
    assert '"range":[1,15]' in report


def test_a_shared_sweep_leads_to_a_cell_a_run_and_back(server, visit, sweep):
    page = visit.page
    page.goto(link := server.post("/api/shares", {"sweep": sweep})["url"])
    page.get_by_role("link", name="particles=8").click()
    expect(page.locator("#ranking-rows .name")).to_have_text("swarms: particles=8")
    expect(page.get_by_role("link", name="Back to the sweep")).to_be_visible()
    page.locator("#members a").first.click()
    page.get_by_role("link", name="its sweep").click()
    expect(page).to_have_url(link)


def test_a_comparison_and_its_report_name_runs_alike(server, visit, finished):
    other = server.finish(small_world(120, food=3) | {"name": "starved"})
    visit.page.goto(f"/compare?runs={finished['id']},{other['id']}&measure=final")
    expect(verdict := visit.page.locator(".verdict")).to_contain_text("'starved'")
    assert html.escape(verdict.text_content()) in download(visit.page, "Report, in one file as html")


def test_a_picture_keeps_its_zoom_and_hidden_lines_in_the_address_and_the_file(server, visit):
    page = visit.page
    page.goto(f"/runs/{server.finish({'seed': 1, 'problem': MAZE})['id']}")
    plot, save = visit.plot("maze"), page.locator("[data-chart=maze]").get_by_role("button", name="SVG")
    whole = saved(page, save)
    plot.get_by_role("switch", name="target").press("Space")
    visit.wait_until_drawn("maze", "lines.target.visible === 'legendonly'")
    plot.evaluate("(plot) => Plotly.relayout(plot, {'xaxis.range': [3.5, 5.5], 'yaxis.range': [5.5, 3.5]})")
    page.reload()
    visit.wait_until_drawn("maze", "lines.target.visible === 'legendonly' && layout.xaxis.range[0] === 3.5")
    zoomed = saved(page, save)
    assert ["opacity: 0.5" in picture for picture in (whole, zoomed)] == [False, True]  # the legend's hidden entry
    ticks = [set(re.findall(r">(\d+)</text>", picture)) for picture in (whole, zoomed)]
    assert [each <= {"4", "5"} for each in ticks] == [False, True]
    page.get_by_role("button", name="Reset zoom").click()
    visit.wait_until_drawn("maze", "layout.xaxis.range[0] === 0.5")


def test_clicks_on_the_main_chart(server, visit, finished):
    page, caption = visit.page, visit.page.locator("#replay-caption")
    page.goto(f"/runs/{finished['id']}?first=500&last=550&iteration=20")
    visit.wait_until_drawn("fitness", "`${layout.xaxis.range}` === '70,120' && lines.best.x.includes(70)")
    visit.plot("fitness").locator(".nsewdrag").first.dblclick(force=True)
    visit.wait_until_drawn("fitness", "`${layout.xaxis.range}` === '0,120' && lines.best.x[0] === 1")
    page.wait_for_timeout(400)
    assert page.url.endswith("?iteration=20")

    # The first of these is stored in an iteration that has other events too.
    stores = [event for event in server.get(f"/api/runs/{finished['id']}/events") if event["kind"] == "archive_store"]
    place, store = next((place, each) for place, each in enumerate(stores) if each["iteration"] % 5 == 0)
    diamond = visit.plot("fitness").locator(".subplot.xy2 .trace").filter(has=page.locator(".point")).first
    diamond.locator(".point").nth(place).hover(force=True)
    expect(visit.plot("fitness").locator(".hoverlayer")).to_contain_text(f"entry {store['entry']}")
    page.mouse.down()
    page.mouse.up()
    expect(caption).to_contain_text(f"entry {store['entry']} ")

    page.get_by_role("button", name="New world").click()
    expect(caption).to_contain_text("world 1")
    expect(page.get_by_label("World")).to_have_value("1")


def test_a_paused_replay_of_a_live_run_stays_in_the_address(server, visit):
    page, run = visit.page, server.submit(endless_world())
    caption = page.locator("#replay-caption")
    server.wait(run, lambda run: run["iteration"] >= 10)
    page.goto(f"/runs/{run}")
    expect(caption).to_contain_text("iteration")
    page.get_by_label("Step").fill("7")
    shown = caption.text_content()
    server.post(f"/api/runs/{run}/cancel")
    page.reload()
    expect(caption).to_have_text(shown)
    expect(page.locator("#tally")).to_contain_text("step 7")
    assert f"iteration {server.get(f'/api/runs/{run}/replay')['iteration']:,} " not in shown


def test_a_refused_replay_shows_nothing_old_and_comes_back(visit, finished):
    page, held = visit.page, []
    page.goto(f"/runs/{finished['id']}")
    expect(page.locator("#tally")).to_contain_text("step")
    page.route("**/replay?iteration=20", lambda route: held.append(route), times=1)
    with page.expect_request("**/replay?iteration=20"):
        page.locator("#replay").get_by_label("Iteration").fill("20")
        page.keyboard.press("Enter")
    expect(page.locator("#replay-caption, #tally")).to_have_text(["", ""])
    held[0].fulfill(status=429, headers={"Retry-After": "1"}, json={"detail": "too many replays"})
    expect(page.locator("#replay-message")).to_contain_text("Too many replays")
    expect(page.locator("#replay-caption")).to_contain_text("iteration 20")
    visit.excuse("429")


def test_a_gymnasium_run_has_charts_and_no_replay(server, visit):
    page = visit.page
    run = server.finish({"problem": {"kind": "gym", "steps": 20, "phases": [{"iterations": 10}]}})
    page.goto(f"/runs/{run['id']}")
    visit.wait_until_drawn("fitness", "lines.best.x.length === 10")
    expect(page.locator("#replay")).to_have_count(0)
    page.get_by_role("button", name="Extend").click()
    page.get_by_label("More iterations").fill("5")
    page.keyboard.press("Enter")
    visit.wait_until_drawn("fitness", "lines.best.x.length === 15")
    expect(page.locator("#spec-text")).to_contain_text("iterations: 15")
    assert '"iteration"' in download(page, "Strategies as json")


def test_a_heat_map_with_nothing_to_show_gives_way_to_a_note(server):
    grid = {"learner.particles": [8, 16], "learner.kind": ["elude", "pso"]}
    made = server.post("/api/sweeps", small_world(40, learner={"particles": 8}) | {"sweep": {"seeds": 2, "grid": grid}})
    for run in made["runs"]:
        server.wait(run)
    views = [server.get(f"/views/sweeps/{made['id']}", measure=name) for name in ("regret", "phase_2_recovery")]
    assert [(len(view["figures"]), "No heat map" in view["html"]) for view in views] == [(2, False), (1, True)]
