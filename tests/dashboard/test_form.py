"""The form changes only what the user changed."""

import json
import re
from pathlib import Path
from typing import Any

from hypothesis import example, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect
from pydantic import Field

from elude import Settings
from elude.running.local import load
from elude.spec import yaml_text
from elude.spec.model import Spec
from elude.spec.reading import read_bytes
from elude.spec.schema import schema_of, spec_schema
from elude.spec.sweeps.plan import Sweep, parse
from elude_dashboard.cloning import copy_of_run
from elude_dashboard.pages.new import presets
from elude_dashboard.typed import with_typed_read
from tests.specs import small_world

EXAMPLES = Path(__file__).parents[2] / "examples"
THROUGH_THE_FORM = """async (given) => {
    const from = (name) => import(document.querySelector(`link[href$="form/${name}.js"]`).href);
    const [{ Draft }, { Form }] = await Promise.all([from("draft"), from("form")]);
    const [specs, schema] = JSON.parse(given);
    return JSON.stringify(specs.map((spec) => {
        const [element, draft] = [document.createElement("form"), new Draft(spec, schema, () => {})];
        new Form(element, draft).render();
        for (let block; block = element.querySelector("details:not([open])");) {
            block.open = true;
            block.ontoggle();
        }
        const shown = draft.spec;
        // As if each field had been typed again just as it is shown.
        for (const field of element.querySelectorAll("input:not([type=checkbox]), textarea, select, .chips")) {
            field.dispatchEvent(new Event(field.oninput ? "input" : "change"));
        }
        return [shown, draft.spec];
    }));
}"""


def through_the_form(page, specs, schema):
    """Each spec once it is shown, and once it is typed again."""
    page.goto("/new?preset=maze")
    return json.loads(page.evaluate(THROUGH_THE_FORM, json.dumps([specs, schema])))


def field(page, path):
    return page.locator(f"[id='set-{path}']")


def written(page, condition):
    """The spec in the text, once the check has passed and `condition` matches it."""
    expect(page.locator("#text")).to_have_value(re.compile(condition, re.DOTALL))
    expect(page.locator("#submit")).to_be_enabled()
    return yaml_text.read(page.locator("#text").input_value())


def meaning(data):
    planned = parse({"seed": 1} | data)
    return list(planned.stored_members()) if isinstance(planned, Sweep) else planned.to_dict()


def as_text_and_back(data):
    return read_bytes(yaml_text.write(with_typed_read(data)).encode()).data


def test_every_example_and_its_clone_come_back_unchanged(visit):
    files = [path for path in sorted(EXAMPLES.glob("*/*.yaml")) if path.parent.name != "plugin"]
    specs = [load(path).data for path in files] + list(presets().values())
    stored = [meaning(spec) for spec in specs if "sweep" not in spec]
    schema = spec_schema()
    clones = [copy_of_run(spec, schema) for spec in stored]
    assert len(files) > 20 and list(map(meaning, clones)) == stored
    assert [clone for clone in clones if "fan_out" in clone] == []
    specs += clones + stored[::8]

    for spec, (shown, typed) in zip(specs, through_the_form(visit.page, specs, schema), strict=True):
        assert shown == spec
        assert (back := as_text_and_back(typed)) == spec or meaning(back) == meaning(spec)


TEXTS = st.lists(st.sampled_from([*" \n\t#*.,:-|>'\"[{F1é\xa0\x85\u2028", "```", "null", "1.10"]), min_size=1).map(
    "".join
)


@settings(max_examples=60)
@given(TEXTS)
@example(":")
@example("two  spaces, " * 30)
@example("a\r\nb \\ " * 30)
@example("  #\n#  \n")
@example("```\ncode\n```")
def test_any_text_survives_the_spec_as_text(text):
    spec = {"name": text, "tags": [text], "notes": text, "problem": {"map": text, "legend": {"free": text}}}
    assert as_text_and_back(spec) == spec


def test_a_pasted_maze_is_that_maze(visit):
    page = visit.page
    page.goto("/new?preset=maze")
    page.locator("[id='open-problem.legend']").click()
    for rows, free, shown in [
        ((EXAMPLES / "maze/courtyard.txt").read_text(), "", "#F#"),
        ("########\n..#..#..\n.##...#.\n....#F..\n########", "", r"#F\.\."),
        ("* * O\n* F *", "", r"\* F"),
        ("  # \n# F#\n    ", " ", "# F#"),
    ]:
        field(page, "problem.legend.free").fill(free)
        field(page, "problem.map").fill(rows)
        problem = written(page, shown)["problem"]
        assert (problem["map"], problem.get("legend", {}).get("free", "")) == (rows, free)


class Inner(Settings):
    low: float = 0
    high: float = 1


class Unusual(Settings):
    """What a plug-in may declare, though no built-in kind does."""

    bounds: Inner = Inner(low=-5)
    rate: float | str = "auto"
    names: list[str] = Field([])
    anything: Any = None


def test_a_plug_ins_settings_are_read_by_their_types(visit):
    schema = spec_schema()
    schema["$defs"]["learner.unusual"] = schema_of(Unusual) | {"title": "unusual", "x-family": "search"}
    blocks = [
        {},
        {"bounds": {"high": 3}, "rate": "# 1", "names": ["a, b", "1"], "anything": "a: b"},
        {"rate": "0.5", "anything": "true"},
        {"rate": 0.5, "anything": {"a": [1, None]}},
    ]
    specs = [{"problem": "world", "learner": {"kind": "unusual"} | block} for block in blocks]
    for block, (_, typed) in zip(blocks, through_the_form(visit.page, specs, schema), strict=True):
        settings = {key: value for key, value in as_text_and_back(typed)["learner"].items() if key != "kind"}
        assert Unusual(**settings) == Unusual(**block)


def test_another_kind_keeps_what_it_shares_and_gives_back_the_rest(server, visit):
    learner = {"kind": "elude", "particles": 16, "inertia": 0.7, "restart_every": 5}
    original = small_world(4, learner=learner) | {"name": "elude, 16", "tags": ["a, b"]}
    run = server.finish(original)
    page = visit.page
    page.goto(f"/new?run={run['id']}")
    assert written(page, "particles") == original
    page.get_by_label("Sweep learner.particles", exact=True).click()
    for kind in ("mqso", "pso"):  # as the arrow keys pass through them
        field(page, "learner.kind").select_option(kind)
    spec = written(page, "kind: pso")
    assert spec["learner"] == {"kind": "pso", "particles": 16, "inertia": 0.7}
    assert spec["sweep"] == {"grid": {"learner.particles": [16]}}
    expect(field(page, "name")).to_have_value("")

    page.get_by_label("Sweep learner.particles", exact=True).click()
    for kind in ("moving-peaks", "maze", "gym", "world"):
        field(page, "problem.kind").select_option(kind)
    field(page, "learner.kind").select_option("elude")
    assert written(page, "restart_every") == original

    field(page, "learner.restart_every").fill("")
    field(page, "tags").fill("a, b\nc")
    page.get_by_label("Sweep learner.kind").click()
    page.get_by_label("Add a value for learner.kind").click()
    page.get_by_label("learner.kind, value 2").select_option("pso")
    spec = written(page, r"\[elude, pso\]")
    assert spec["tags"] == ["a, b", "c"] and "name" not in spec


def test_a_clone_of_a_grown_sweep_follows_its_seed(server, visit):
    page = visit.page
    for more in (1, [9]):
        sweep = server.post("/api/sweeps", small_world(2) | {"sweep": {"seeds": 2}})
        server.post(f"/api/sweeps/{sweep['id']}/seeds", {"seeds": more})
        page.goto(f"/new?sweep={sweep['id']}")
        expect(field(page, "sweep.seeds")).to_have_value("3" if more == 1 else "[1,2,9]")
        field(page, "seed").fill("50")
        assert Sweep.parse(written(page, "seed: 50")).seeds == [50, 51, 52]
        expect(field(page, "sweep.seeds")).to_have_value("3")
    field(page, "sweep.seeds").fill("4, 8, 6")
    field(page, "seed").fill("60")
    assert Sweep.parse(written(page, "seed: 60")).seeds == [4, 8, 6]


def test_phases_are_added_as_they_look_and_a_new_run_starts_afresh(visit):
    page = visit.page
    page.goto("/new")
    page.locator("#text").fill("problem: world")
    more = page.locator("[id='open-problem.phases.4']")
    expect(field(page, "name")).to_have_value("")
    more.click()
    page.locator("[id='open-problem.phases.4.world']").click()
    field(page, "problem.phases.4.world.food").fill("-1")
    expect(page.locator("#faults")).to_have_text("problem, phase 5, world.food: should be at least 0; got -1")
    field(page, "problem.phases.4.world.food").fill("15")
    expect(more).to_have_text("Morefood 15")
    page.get_by_role("button", name="Add a phase").click()
    *_, fifth, sixth = written(page, "awareness.*awareness")["problem"]["phases"]
    assert fifth == sixth | {"world": {"food": 15}} and "world" not in sixth

    page.reload()
    expect(more).to_have_text("Morefood 15")
    page.get_by_role("link", name="New run").click()
    assert written(page, "five phases") == {key: value for key, value in presets()["paper"].items() if key != "notes"}


def test_the_check_recovers_with_the_network(visit):
    page = visit.page
    page.route("**/views/spec", lambda route: route.abort(), times=1)
    page.goto("/new?preset=maze")
    expect(page.locator("#estimate")).to_contain_text("cannot be reached")
    expect(page.locator("#submit")).to_be_enabled()
    visit.excuse("ERR_FAILED")


def test_a_clone_is_reused_unless_it_is_wanted_afresh(server, visit, finished):
    page, ids = visit.page, []
    # Only the request matters here, and a run's page is slow to draw.
    page.route(re.compile(r"/runs/\w{12}$"), lambda route: route.fulfill(body="started"))
    for afresh in (False, True):
        page.goto(f"/new?run={finished['id']}")
        page.get_by_label("Compute afresh").set_checked(afresh)
        page.get_by_role("button", name="Start the run").click()
        expect(page.locator("body")).to_have_text("started")
        ids.append(page.url.rpartition("/")[2])
    assert [server.wait(run)["reused"] for run in ids] == [True, False]


def started(server, page, button):
    page.get_by_role("button", name=button).click()
    expect(page.locator("#status")).to_have_text("finished")
    return server.get("/api/" + page.url.removeprefix(f"{server.url}/").partition("?")[0])


def test_a_gymnasium_run_from_the_form(server, visit):
    page = visit.page
    page.goto("/new")
    field(page, "problem.kind").select_option("gym")
    for path, text in {"hidden": "4, 3", "steps": "20", "phases.0.iterations": "2"}.items():
        field(page, f"problem.{path}").fill(text)
    page.get_by_role("button", name="Add a phase").click()
    page.locator("[id='open-problem.phases.1']").click()
    field(page, "problem.phases.1.parameters").fill("length: 2")
    problem = started(server, page, "Start the run")["spec"]["problem"]
    assert (problem["env"], problem["hidden"]) == ("CartPole-v1", [4, 3])
    assert problem["phases"] == [{"iterations": 2, "parameters": each} for each in ({}, {"length": 2})]
    expect(page.locator("#iteration")).to_have_text("4")


def test_variants_and_a_random_search_outlast_edits_in_the_form(server, visit):
    page = visit.page
    variants = [{"name": "plain", "learner": {"kind": "pso"}}, {"name": "longer", "problem.phases.1.iterations": 3}]
    search = {"samples": 2, "axes": {"learner.inertia": {"range": [0.5, 1]}}}
    page.goto("/new")
    page.locator("#text").fill(yaml_text.write(small_world(4) | {"sweep": {"variants": variants, "random": search}}))
    expect(field(page, "problem.steps")).to_have_value("20")
    page.get_by_label("Raise phase 2").click()
    field(page, "sweep.seeds").fill("2")
    sweep = started(server, page, "Start 8 runs")
    assert sweep["spec"]["sweep"]["variants"] == [variants[0], {"name": "longer", "problem.phases.0.iterations": 3}]
    specs = [Spec.stored(server.get(f"/api/runs/{run}")["spec"]) for run in sweep["runs"][:4]]
    assert [(spec.kind("learner"), spec.problem.iterations) for spec in specs] == [("pso", 4)] * 2 + [("elude", 5)] * 2
    assert len({spec.learner_settings.inertia for spec in specs}) == 2
    expect(page.locator("#ranking-rows tbody tr:has(td)")).to_have_count(4)
    for row in sweep["table"]:
        expect(page.locator("#ranking-rows")).to_contain_text(str(row["settings"]["learner.inertia"]))
