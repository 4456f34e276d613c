from playwright.sync_api import expect

COLOURS = """() => {
    const canvas = document.querySelector("#replay canvas");
    return new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, 300, 300).data.buffer)).size;
}"""


def test_the_landscape_is_replayed_through_its_changes(server, visit):
    problem = {"kind": "moving-peaks", "environments": 7, "change_every": 500}
    page, run = visit.page, server.finish({"seed": 1, "problem": problem})
    page.goto(f"/runs/{run['id']}")
    expect(page.locator("#replay-caption")).to_have_text("evaluated points, on 2 of 5 axes")
    expect(page.locator("#tally")).to_contain_text("Environment 5")  # at rest, it shows the end
    assert page.evaluate(COLOURS) > 10
    page.get_by_role("button", name="Later changes").click()
    expect(page.locator("#tally")).to_contain_text("Environment 7")
