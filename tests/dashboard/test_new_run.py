"""What the form makes of what is typed into it, and its estimate."""

import re
import time

import pytest
from playwright.sync_api import expect

from elude.running import estimating
from elude.spec.model import Spec
from tests.specs import small_world


def test_free_form_fields_take_yaml_and_another_kind_drops_the_presets_name(visit):
    page = visit.page
    page.goto("/new")
    text, name = page.locator("#text"), page.locator("#set-name")
    expect(name).to_have_value("The paper's five phases")
    page.locator("[id='set-problem.kind']").select_option("gym")
    expect(name).to_have_value("")

    parameters, fault = (page.locator(f"[id='{part}-problem.parameters']") for part in ("set", "fault"))
    parameters.fill("{length: 2")
    expect(fault).to_contain_text("not valid YAML")
    expect(page.locator("#submit")).to_be_disabled()
    for typed, length in (("{length: 2}", 2), ('{"length": 3}', 3), ("length: 4", 4)):
        parameters.fill(typed)
        expect(text).to_have_value(re.compile(rf"parameters: {{length: {length}}}"))
        expect(page.locator("#submit")).to_be_enabled()

    name.fill("my pole")
    page.locator("[id='set-learner.kind']").select_option("pso")
    expect(name).to_have_value("my pole")
    expect(parameters).to_have_value("length: 4")
    page.get_by_label("Sweep problem.parameters", exact=True).click()
    page.get_by_label("Add a value for problem.parameters").click()
    page.get_by_label("problem.parameters, value 2").fill("gravity: 5")
    expect(text).to_have_value(re.compile(r"- {length: 4}\s+- {gravity: 5}"))


@pytest.mark.parametrize("iterations", [1, 2])
def test_an_estimate_leaves_out_what_is_done_only_at_first(monkeypatch, iterations):
    spec = Spec.parse(small_world(phases=[{"tasks": "grazing", "iterations": iterations}]))
    evaluate, now = type(spec.problem).evaluate, [0]

    def slow_at_first(problem, batch):
        now[0] += 1 if now[0] else 1000
        return evaluate(problem, batch)

    monkeypatch.setattr(type(spec.problem), "evaluate", slow_at_first)
    monkeypatch.setattr(time, "process_time", lambda: now[0])
    monkeypatch.setattr(estimating, "working_time", lambda: now[0])
    assert 0 < estimating._trial(spec.to_dict()) < 1000
