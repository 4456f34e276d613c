"""Journeys without a mouse. The focus must be able to get everywhere, and must never be dropped."""

import re

from playwright.sync_api import expect

from tests.specs import endless_world, small_world


def tab_to(control, key="Tab"):
    control.wait_for()
    for _ in range(120):
        if control.evaluate("(element) => element === document.activeElement"):
            return control.page.keyboard
        control.page.keyboard.press(key)
    raise AssertionError(f"{key} never reaches {control}")


def test_a_run_is_steered_and_read(server, visit):
    page, run = visit.page, server.submit(endless_world())
    server.post(f"/api/runs/{run}/pause")
    page.goto(f"/runs/{run}")
    keys = tab_to(page.get_by_role("button", name="Resume"))
    keys.press("Enter")
    expect(page.get_by_role("button", name="Pause")).to_be_focused()
    server.wait(run, lambda run: run["iteration"] >= 10)
    keys.press("Enter")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()

    tab_to(page.locator("#downloads summary")).press("Enter")
    tab_to(more := page.locator("#more summary"))
    expect(page.locator(".menu[open]")).to_have_count(0)
    for key in ("Enter", "Tab", "Escape"):
        keys.press(key)
    expect(more).to_be_focused()
    keys.press("Enter")
    tab_to(page.get_by_role("button", name="Edit name")).press("Enter")
    expect(page.locator("#labels [name=name]")).to_be_focused()
    keys.press("Escape")
    expect(more).to_be_focused()

    tab_to(mean := visit.plot("fitness").get_by_role("switch", name="mean", exact=True)).press("Space")
    expect(mean).not_to_be_checked()
    expect(mean).to_be_focused()
    expect(page).to_have_url(re.compile("fitness.hide=series-2"))
    tab_to(page.get_by_label("Last iteration")).type("8\n")
    visit.wait_until_drawn("fitness", "layout.xaxis.range[1] === 8 && lines.mean.visible === 'legendonly'")
    tab_to(page.locator("#replay").get_by_label("Iteration")).type("10\n")
    expect(page.locator("#replay-caption")).to_contain_text("iteration 10 ·")
    server.http.delete(f"/api/runs/{run}")


def test_runs_are_picked_from_a_changing_list_and_compared(server, visit):
    page, runs = visit.page, [server.finish(small_world(10, seed) | {"tags": ["keyed"]})["id"] for seed in (1, 2)]
    page.goto("/?search=keyed")
    tag = page.locator(f"tr:has(#pick-{runs[0]}) .tag")
    tab_to(tag)
    server.http.patch(f"/api/runs/{runs[1]}", json={"name": "renamed"})
    expect(page.get_by_role("link", name="renamed")).to_be_visible()
    expect(tag).to_be_focused()

    for run in runs:
        keys = tab_to(page.locator(f"#pick-{run}"), "Shift+Tab")
        keys.press("Space")
    keys.press("Enter")
    keys.press("Enter")
    visit.plot("held_out")
    tab_to(page.locator("#metrics summary")).press("Enter")
    tab_to(diversity := page.locator("#metrics").get_by_label("Diversity")).press("Space")
    visit.plot("diversity")
    expect(diversity).to_be_focused()


def test_phases_are_rearranged(visit):
    page = visit.page
    page.goto("/new")
    keys = tab_to(page.get_by_label("Remove phase 5"))
    keys.press("Enter")
    expect(page.locator(":focus")).to_have_count(1)
    tab_to(page.get_by_label("Raise phase 3"), "Shift+Tab").press("Enter")
    keys.press("Enter")
    expect(page.locator("#text")).to_have_value(re.compile(r"phases:[^\]]*survival"))
    expect(page.locator(".item")).to_have_count(4)
