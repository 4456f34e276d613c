import json

from tests.firefox import firefox
from tests.serving import wait_for
from tests.specs import small_world

ENTER = "\ue007"


def test_from_sign_in_to_download(server, tmp_path):
    with firefox(tmp_path) as browser:
        browser.send("Navigate", url=f"{server.url}/new")
        browser.type("[name=secret]", server.token + ENTER)
        browser.find("#submit:enabled")
        browser.type("#text", json.dumps(small_world(20) | {"name": "in Firefox"}))
        browser.find("[id='set-problem.steps']")
        browser.click("#submit:enabled")

        browser.find("#status [data-status=finished]")
        assert browser.text("h1") == "in Firefox"
        browser.find("[data-chart=fitness] .js-line")
        wait_for(lambda: "iteration 20 · hunting" in browser.text("#replay-caption"))
        browser.click("[data-chart=fitness] [data-export=png]")
        browser.click("#downloads summary")
        browser.click("[aria-label='Metrics, every point as csv']")

        run = browser.send("GetCurrentURL").rpartition("/")[2]
        table, chart = (tmp_path / f"in-Firefox-{run}-{ending}" for ending in ("metrics.csv", "fitness.png"))
        expected = server.http.get(f"/api/runs/{run}/metrics.csv").content
        wait_for(lambda: table.exists() and table.read_bytes() == expected, what="the table")
        wait_for(lambda: chart.exists() and chart.read_bytes().startswith(b"\x89PNG"), what="the chart")
