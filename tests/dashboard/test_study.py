from playwright.sync_api import expect

import elude
from tests.serving import run_cli, wait_for
from tests.studies.cells import STUDY


def test_a_study_is_the_same_on_its_pages_over_rest_and_from_a_folder(server, visit, tmp_path):
    sweep, local, page = server.post("/api/sweeps", STUDY), elude.run(STUDY, out=tmp_path / "out"), visit.page
    path, runs = f"/api/sweeps/{sweep['id']}", ",".join(sweep["runs"])
    wait_for(lambda: server.get(f"{path}/progress")["status"] == "finished")
    for found in (server.get(f"{path}/table"), server.get("/api/compare/table", runs=runs)):
        assert found["overall"]["learners"] == local.overall["learners"]
    assert server.get(f"{path}/curves", instance="shift=3") == local.curves(instance="shift=3")
    assert server.get("/api/compare/curves", runs=runs)["by"] == "evaluations"
    for source, name in ((sweep["id"], "stored.tex"), (tmp_path / "out", "local.tex")):
        run_cli("export", source, "--out", tmp_path / name, "--measure", "best_error_before_change", **server.settings)
    assert "Best error before change" in (tex := (tmp_path / "local.tex").read_text())
    assert (tmp_path / "stored.tex").read_text() == tex

    for address in (f"/sweeps/{sweep['id']}", f"/compare?runs={runs}"):
        page.goto(address)
        expect(visit.plot("ranks")).to_contain_text("CD = 1.39")
        expect(page.locator("#ranking-rows tbody th")).to_have_text(["shift=1", "shift=3"])
        page.get_by_label("Curves on").select_option("shift=3")
        expect(page.locator("[data-chart=offline_error-1]")).to_have_count(0)
        expect(visit.plot("offline_error-2").locator(".xtitle")).to_have_text("evaluations")
        assert visit.plot("offline_error-2").evaluate("(plot) => plot.layout.xaxis.range[1]") >= 400
    page.get_by_label("First iteration").fill("100")
    page.get_by_label("Last iteration").fill("200")
    page.keyboard.press("Enter")
    expect(page.get_by_label("First iteration")).to_have_value("100")
    visit.wait_until_drawn("offline_error-2", "`${layout.xaxis.range}` === '100,200'")
    page.get_by_role("button", name="Reset zoom").click()
    page.locator("#choose-mode").select_option("runs")
    expect(visit.plot("offline_error").locator(".legendtext")).to_have_count(4)
    assert visit.plot("offline_error").evaluate("(plot) => plot.layout.xaxis.range[1]") >= 400
    page.locator("#choose-by").select_option("iteration")
    expect(page.locator("#zoom-unit")).to_have_text("Iterations", use_inner_text=True)

    drawn = server.http.get("/api/compare/figures.svg", params={"runs": runs, "figure": "ranks"})
    assert (drawn.headers["content-type"], "CD = 1.39" in drawn.text) == ("image/svg+xml", True)
