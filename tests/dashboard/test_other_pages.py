import re
from datetime import datetime, timedelta

from playwright.sync_api import expect

import elude
from elude.figures.report import run_report
from tests.serving import Server
from tests.specs import small_world

MARKUP = "<b>bold</b> %{x} </script>"
PLUGIN = '''
import elude
from pydantic import Field


class BowlSettings(elude.Settings):
    iterations: int = 20
    steepness: float = Field(1, gt=0)
    """How steep its sides are."""


class Bowl(elude.Problem):
    """A bowl, upside down."""

    kind = "bowl"
    Settings = BowlSettings

    def bounds(self):
        return [-1, -1], [1, 1]

    def evaluate(self, batch):
        if self.settings.steepness > 5:
            raise RuntimeError("too steep")
        return -self.settings.steepness * (batch.candidates**2).sum(axis=1)

    def pictures(self, record):
        raise RuntimeError("no ink")
'''


def test_signing_in_empty_pages_and_a_plug_in(tmp_path, open_window):
    (tmp_path / "bowl.py").write_text(PLUGIN)
    with Server(tmp_path, "--plugin", tmp_path / "bowl.py", ELUDE_CONCURRENCY=1) as server:
        visit = open_window(server.url)
        page = visit.page
        page.goto(server.url)
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator(".fault")).to_contain_text("not valid")
        page.get_by_label("Token").fill(server.token)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Start the first run").click()

        page.locator("[id='set-problem.kind']").select_option("bowl")
        expect(page.get_by_text("How steep its sides are.")).to_be_visible()
        page.get_by_label("Steepness", exact=True).fill("2.5")
        expect(page.locator("#estimate")).to_have_text("Under a second on one core.")
        page.get_by_role("button", name="Start the run").click()
        visit.wait_until_drawn("fitness", "lines.best.x?.length === 20")
        expect(page.locator("#notices")).to_contain_text("no ink")
        assert server.get("/api/runs")[0]["spec"]["problem"]["steepness"] == 2.5

        page.goto(f"{server.url}/runs/{server.submit({'problem': {'kind': 'bowl', 'steepness': 9}})}")
        expect(page.locator("#notices .bad")).to_contain_text("too steep")
        expect(page.get_by_role("button", name="Retry")).to_be_visible()
        page.get_by_role("link", name="Workers").click()
        expect(page.locator("#overview")).to_contain_text("bowl")
        page.close()
    visit.excuse("401")


def test_the_list_searches_sorts_compares_and_deletes(server, open_window):
    specs = [
        small_world(20, seed, {"kind": kind}) | {"name": f"{kind} {seed} {MARKUP}", "tags": ["listed"]}
        for kind in ("elude", "pso")
        for seed in (1, 2)
    ]
    runs = [server.wait(run) for run in [server.submit(spec) for spec in specs]]
    visit = open_window(server.url, timezone_id="Asia/Kolkata", locale="en-GB")
    page, names = visit.page, visit.page.locator("a[id^=run-]")
    page.goto(f"{server.url}/?tag=listed&token={server.token}")
    assert page.url == f"{server.url}/?tag=listed"
    expect(page.locator(".spark")).to_have_count(4)
    local = datetime.fromisoformat(runs[-1]["created"]) + timedelta(hours=5.5)
    expect(page.locator("time").first).to_have_attribute("title", re.compile(f"{local:%H:%M}"))
    page.get_by_role("link", name="Name").click()
    expect(names).to_have_text([spec["name"] for spec in specs])
    page.get_by_label("Search").fill("PSO")
    expect(names).to_have_count(2)
    page.get_by_label("Search").fill("nothing like this")
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_label("Search").fill("")
    expect(names).to_have_count(4)

    page.get_by_label("Select every run").click()
    page.get_by_role("link", name="Compare").click()
    visit.wait_until_drawn("held_out", "lines['learner=pso']?.customdata[0] === 2")
    expect(page.locator("#ranking tbody").first.locator("tr")).to_have_count(2)
    expect(page.locator(".verdict")).to_contain_text("regret")
    page.locator("#choose-mode").select_option("runs")
    expect(visit.plot("held_out").locator(".legendtext")).to_have_text([spec["name"] for spec in specs])
    page.locator("#metrics summary").click()
    page.get_by_label("Diversity").click()
    visit.wait_until_drawn("diversity", "data.length === 4")

    page.goto(f"{server.url}/?tag=listed&selected={runs[0]['id']},{runs[1]['id']}")
    page.locator("#delete").click()
    page.get_by_role("button", name="Go back").click()
    assert len(server.get("/api/runs", tag="listed")) == 4
    page.locator("#delete").click()
    page.get_by_role("button", name="Delete 2 runs").click()
    expect(names).to_have_text([spec["name"] for spec in specs[2:]][::-1])


def test_a_world_is_not_ranked_against_a_gym_environment(server, visit, finished):
    pole = server.finish({"problem": {"kind": "gym", "steps": 20, "phases": [{"iterations": 10}]}})
    visit.page.goto(f"/compare?runs={finished['id']},{pole['id']}")
    expect(visit.page.locator(".verdict")).to_contain_text("(fitness 0 to 20) and world (fitness 0 to")
    expect(visit.page.locator("#ranking-rows tbody tr")).to_have_count(2)
    expect(visit.page.locator("[data-verdict]")).to_have_count(0)
    visit.wait_until_drawn("held_out", "layout.yaxis.range[1] > 2")


def test_a_clone_is_edited_both_ways_and_becomes_a_sweep(server, visit, finished):
    page = visit.page
    page.goto(f"/new?run={finished['id']}")
    text, agents = page.get_by_label("The same spec as text"), page.locator("[id='set-problem.agents']")
    expect(text).to_have_value(re.compile("steps: 20"))
    agents.fill("0,5")
    expect(page.locator("[id='fault-problem.agents']")).to_contain_text("comma")
    expect(page.locator("#submit")).to_be_disabled()
    agents.fill("6")
    expect(text).to_have_value(re.compile("agents: 6"))
    written = text.input_value()
    text.fill(written + "\n  : [")
    expect(page.locator("#faults")).to_contain_text("not valid YAML")
    text.fill(written.replace("agents: 6", "agents: 7").replace("iterations: 60", "iterations: 10"))
    expect(agents).to_have_value("7")

    page.get_by_role("button", name="Add a phase").click()
    page.locator("[id='set-problem.phases.2.tasks-survival']").check()
    page.get_by_label("Raise phase 3").click()
    page.get_by_label("Remove phase 1").click()
    for path, value in (("problem.food", "5"), ("learner.particles", "16")):
        page.get_by_label(f"Sweep {path}", exact=True).click()
        page.get_by_label(f"Add a value for {path}").click()
        page.get_by_label(f"{path}, value 2").fill(value)
    page.get_by_label("Seeds").fill("2")
    page.get_by_role("button", name="Start 8 runs").click()

    expect(page.locator("#status")).to_have_text("finished")
    expect(page.locator("#ranking-rows tbody tr:has(td)")).to_have_count(4)
    visit.wait_until_drawn("grid", "`${data[0].x} ${data[0].y}` === '5,30 16,32'")
    sweep = server.get(f"/api/sweeps/{page.url.rpartition('/')[2]}")
    expect(page.locator(".verdict")).to_have_text(sweep["verdict"])
    assert [phase["tasks"] for phase in sweep["spec"]["problem"]["phases"]] == [["survival", "hunting"], ["hunting"]]
    page.get_by_role("button", name="Add seeds").click()
    page.get_by_label("How many more").fill("1")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#ranking-rows tbody tr:has(td)").first).to_contain_text("3 of 3")
    page.get_by_label("Rank by").select_option("final")
    expect(page.locator("#ranking h2").last).to_contain_text("final level")


def test_a_report_opens_from_a_file_and_keeps_text_as_text(tmp_path, open_window):
    result = elude.run(small_world() | {"name": MARKUP, "notes": MARKUP})
    (tmp_path / "report.html").write_text(run_report(result).html(), "utf-8")
    page = open_window(tmp_path.as_uri()).page
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".js-plotly-plot")).to_have_count(6)
    expect(page.get_by_text(result.digest)).to_be_visible()


def test_no_estimate_is_asked_for_an_unchecked_edit(server, open_window):
    page, estimated = open_window(server.url).page, []
    page.on("request", lambda request: request.url.endswith("/estimate") and estimated.append(request.post_data))
    page.clock.install(time=0)
    page.clock.pause_at(60)
    page.goto(f"{server.url}/new?token={server.token}")
    page.clock.run_for(200)
    expect(page.locator("#estimate")).to_contain_text("Estimating")
    page.clock.run_for(600)
    page.locator("#text").fill("problem: {kind: world, agents: -1}")
    page.clock.run_for(200)  # the estimate falls due before this edit's check
    expect(page.locator("#faults")).to_contain_text("problem.agents")
    assert estimated == []
