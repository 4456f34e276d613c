import json
import math
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elude.core.errors import SpecError
from elude.running.local import prepare
from elude.spec.labels import LONGEST_VALUE, as_text, distinct_scalars
from elude.spec.model import Spec
from elude.spec.sameness import fingerprint, without_dust
from elude.spec.sweeps.plan import Sweep
from elude.spec.sweeps.settings import MAX_RUNS, Distribution
from tests.specs import small_world


def plan(base=None, **sweep):
    return Sweep.parse((base or small_world()) | {"sweep": sweep})


def stored(sweep, role):
    return [cell.spec.to_dict()[role] for cell in sweep.cells]


def refusal(**sweep):
    with pytest.raises(SpecError) as caught:
        plan(**sweep)
    return str(caught.value)


def test_a_grid_is_every_combination_on_the_same_seeds():
    sweep = plan(grid={"learner.restart_every": [10, 20, 40], "learner.archive.slots": [0, 5]}, seeds=4)
    members = [sweep.member(*place) for place in sweep.places()]
    found = [(m.learner_settings.restart_every, m.learner_settings.archive.slots, m.seed) for m in members]
    assert sorted(found) == [(a, b, seed) for a in (10, 20, 40) for b in (0, 5) for seed in (1, 2, 3, 4)]
    assert sweep.cells[1].label == "restart_every=10, slots=5"
    assert all(member.learner_settings.archive.store_every == 7 for member in members)


def test_stored_members_are_what_parsing_them_alone_gives():
    base = small_world(schedule={"shortest": 5, "longest": 50}) | {"name": "n" * 200, "tags": ["a"]}
    sweep = plan(base, grid={"learner.inertia": [0.5, "9e-1"], "problem.food": [3, 4]}, seeds=[7, 0])
    for (cell, data, iterations), place in zip(sweep.stored_members(), sweep.places(), strict=True):
        alone = Spec.parse(data)
        assert (cell, alone.seed, alone.problem.iterations) == (*place, iterations)
        assert alone.to_dict() == data == sweep.member(*place).to_dict()


def test_a_block_with_a_kind_replaces_and_any_other_merges():
    blocks = [{"kind": "pso"}, "elude", {"particles": 16}]
    pso, default, merged = stored(plan(grid={"learner": blocks}), "learner")
    assert (pso["kind"], default["restart_every"], merged["restart_every"], merged["particles"]) == ("pso", 20, 5, 16)


def test_an_inner_axis_applies_to_each_block_of_an_outer_one():
    sweep = plan(grid={"learner.particles": [16], "learner": ["pso", {"kind": "elude"}]})
    assert [(each["kind"], each["particles"]) for each in stored(sweep, "learner")] == [("pso", 16), ("elude", 16)]


@pytest.mark.parametrize(("step", "lengths"), [("1", [15, 9]), ("-1", [15, 9]), ("*", [9, 9])])
def test_paths_reach_into_lists(step, lengths):
    (problem,) = stored(plan(grid={f"problem.phases.{step}.iterations": [9]}), "problem")
    assert [phase["iterations"] for phase in problem["phases"]] == lengths


def test_paths_reach_into_a_list_that_is_left_at_its_default():
    (problem,) = stored(plan({"problem": "world"}, grid={"problem.phases.1.iterations": [9]}), "problem")
    assert [phase["iterations"] for phase in problem["phases"]] == [1000, 9, 1000, 1000, 1000]


def test_variants_cross_with_the_grid():
    variants = [{"name": "none", "learner": {"archive": {"slots": 0}}}, {"learner.inertia": 0.5}, {}]
    sweep = plan(variants=variants, grid={"problem.food": [1, 2]})
    assert [cell.label for cell in sweep.cells[::2]] == ["none, food=1", "inertia=0.5, food=1", "unchanged, food=1"]
    assert [(each["archive"]["slots"], each["inertia"]) for each in stored(sweep, "learner")[::2]] == [
        (0, 1),
        (5, 0.5),
        (5, 1),
    ]


def phases(*tasks):
    return [{"tasks": [task], "iterations": 500} for task in tasks]


@pytest.mark.parametrize(
    ("base", "path", "values", "shown"),
    [
        (
            "world",
            "problem.phases",
            [phases("grazing", "hunting"), phases("grazing", "survival")],
            ["(1.tasks=hunting)", "(1.tasks=survival)"],
        ),
        (
            "world",
            "problem.phases",
            [phases("grazing", "hunting"), phases("hunting", "grazing", "hunting")],
            ["grazing 500, hunting 500 #1", "hunting 500, grazing 500, hunting 500 #2"],
        ),
        (
            "world",
            "learner",
            [
                "pso",
                *(
                    {"kind": "elude", "restart_every": 7, "archive": {"slots": n, "recall_every": 9, "threshold": 0.5}}
                    for n in (10, 20)
                ),
            ],
            ["pso", "elude (archive.slots=10)", "elude (archive.slots=20)"],
        ),
        (
            "world",
            "learner.archive.strategies",
            [[], [[0.5] * 77], [[0.25] * 77]],
            ["none", "1 x 77 values #2", "1 x 77 values #3"],
        ),
        ("maze", "problem.map", ["..\n.F\n", "...\n...\n..F\n"], ["2 lines #1", "3 lines #2"]),
    ],
)
def test_long_values_are_labelled_by_what_sets_them_apart(base, path, values, shown):
    assert [cell.settings[path] for cell in plan({"problem": base}, grid={path: values}).cells] == shown


BLOCKS = st.recursive(
    st.none() | st.sampled_from([1, 1.0, "1", "", "none", "default", "a" * 70, "a" * 71, "a\nb"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "x"]), inner),
    max_leaves=4,
)


@given(st.lists(BLOCKS, max_size=4))
def test_only_equal_values_read_the_same(values):
    shown = list(map(as_text, distinct_scalars(values)))
    meant = list(map(fingerprint, values))
    assert len(set(shown)) == len(set(meant)) == len(set(zip(shown, meant, strict=True)))
    assert all(len(text) <= LONGEST_VALUE and "\n" not in text for text in shown)


def test_toml_dotted_keys_and_a_seed_axis_mean_what_they_seem_to():
    text = "problem = 'world'\n[sweep.grid]\nlearner.archive.slots = [0, 1]\nseed = [3, 4]\nlearner.inertia = 0.5"
    sweep = Sweep.parse(tomllib.loads(text))
    assert (sweep.seeds, sweep.cells[1].settings) == ([3, 4], {"learner.archive.slots": 1, "learner.inertia": 0.5})


def test_python_users_can_list_values_with_range_and_numpy():
    sweep = plan(grid={"learner.inertia": np.linspace(0, 1, 3), "problem.food": range(2)}, seeds=np.arange(2))
    assert (sweep.cells[3].label, sweep.seeds) == ("inertia=0.5, food=1", [0, 1])


def test_a_drawn_seed_is_stored_and_gives_the_same_sweep_again():
    search = {"samples": 5, "axes": {"learner.inertia": {"range": [0, 1]}}}
    first = plan({"problem": "world"}, random=search, seeds=2)
    again = Sweep.parse(json.loads(json.dumps(first.to_dict())))
    assert list(first.stored_members()) == list(again.stored_members())
    assert stored(first, "learner") != stored(plan({"problem": "world"}, random=search), "learner")


def test_random_search_draws_from_each_distribution():
    axes = {
        "learner.inertia": {"range": [0.5, 1]},
        "learner.social": {"log_range": [0.001, 10]},
        "learner.restart_every": {"integers": [1, 3]},
        "learner.archive.slots": {"choices": [0, 9]},
    }
    learners = stored(plan(random={"samples": 400, "axes": axes}), "learner")
    assert sum(each["inertia"] < 0.75 for each in learners) == pytest.approx(200, abs=40)
    assert sum(each["social"] < 0.1 for each in learners) == pytest.approx(200, abs=40)
    assert {(each["restart_every"], each["archive"]["slots"]) for each in learners} == {
        (every, slots) for every in (1, 2, 3) for slots in (0, 9)
    }
    assert stored(plan(random={"samples": 10, "axes": axes}), "learner") == learners[:10]


def test_a_combination_drawn_twice_is_one_cell():
    assert len(plan(random={"samples": 50, "axes": {"learner.restart_every": {"integers": [1, 3]}}}).cells) == 3


@settings(max_examples=150)
@given(
    st.sampled_from(["range", "log_range", "integers", "log_integers"]),
    st.lists(st.floats(1, 1e15), min_size=2, max_size=2).map(sorted),
    st.floats(0, 1, exclude_max=True),
)
def test_draws_stay_within_their_ends(kind, ends, share):
    low, high = map(math.floor, ends) if "integers" in kind else ends
    assert low <= Distribution(**{kind: (low, high)}).at(share) <= high


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ({"grid": {"learner.restart_evry": [1]}}, "sweep.grid.learner.restart_evry: unknown setting; did you mean 're"),
        ({"grid": {"lerner.inertia": [1]}}, "did you mean 'learner'"),
        ({"grid": {"learner.archve.slots": [1]}}, "did you mean 'archive'"),
        ({"grid": {"problem.phses.0.iterations": [1]}}, "did you mean 'phases'"),
        ({"grid": {"restart_every": [1]}}, "learner.restart_every"),
        (
            {"variants": [{}, {"learner": {"inertai": 1}}]},
            "sweep, variant 2, learner.inertai: unknown setting; did you",
        ),
        ({"random": {"samples": 2, "axes": {"learner.socail": {"range": [0, 1]}}}}, "did you mean 'social'"),
        ({"random": {"samples": 2, "axes": {"learner.social": {"rnge": [0, 1]}}}}, "did you mean 'range'"),
        ({"random": {"samples": 2, "axes": {"learner.social": [0, 1]}}}, "a range or a set of choices"),
        ({"random": {"samples": 2, "axes": {"learner.social": {"log_range": [0, 1]}}}}, "above 0"),
        ({"gird": {}}, "did you mean 'grid'"),
        ({"grid": {"learner.particles": [32, 4]}}, "(in the cell 'particles=4')"),
        ({"grid": {"learner.inertia": [1, 1, 2]}}, "listed twice"),
        ({"grid": {"learner.inertia": []}}, "at least one value"),
        ({"grid": {"problem.phases.2.iterations": [1]}}, "the list has 2 items"),
        ({"grid": {"problem.phases.iterations": [1]}}, "put an index"),
        ({"grid": {"learner.inertia": [1]}, "variants": [{"learner": {"inertia": 2}}]}, "an axis too"),
        ({"variants": [{"seed": 3}]}, "the same seeds"),
        ({"seeds": [1, 2, 1]}, "seed 1 is listed twice"),
        ({"seeds": [1, -2]}, "sweep, seeds item 2"),
        ({"seeds": "1, 2, 3"}, "sweep.seeds: a list goes in square brackets"),
        ({"variants": [{"name": "a"}, {"name": "a"}]}, "sweep, variant 2: give this variant"),
        ({"grid": {"problem.size": [10**30]}}, "cannot be stored"),
        ({"grid": {"learner.inertia": [math.nan]}}, "finite"),
        ({"seeds": 0}, "sweep.seeds"),
        ({"seeds": True}, "sweep.seeds"),
    ],
)
def test_a_bad_sweep_is_refused_with_its_cause(sweep, words):
    assert words in refusal(**sweep)


def test_the_refusal_names_the_line_of_the_axis(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "problem: world\nsweep:\n  grid:\n    learner.inertia: [1]\n    problem.fod: [1]\n"
    )
    with pytest.raises(SpecError, match=r"line 5, sweep.grid.problem.fod: .* did you mean 'food'"):
        prepare(tmp_path / "s.yaml")


@pytest.mark.parametrize(
    "sweep",
    [
        {"seeds": MAX_RUNS + 1},
        {"seeds": 10**400},
        {"grid": {f"learner.axis{n}": list(range(1000)) for n in range(30)}},
        {"random": {"samples": 10**12, "axes": {"learner.inertia": {"range": [0, 1]}}}},
    ],
)
def test_a_sweep_past_the_limit_is_refused_before_it_is_expanded(sweep):
    assert "limit for a sweep is 20,000 runs" in refusal(**sweep)


def test_the_limit_itself_is_allowed_unless_the_specs_are_huge():
    assert plan(grid={"learner.inertia": [n / 100 for n in range(200)]}, seeds=100).size == MAX_RUNS
    learner = {"kind": "elude", "archive": {"slots": 100, "strategies": [[0.123456789] * 77] * 100}}
    with pytest.raises(SpecError, match="256 MiB"):
        plan(small_world(learner=learner), seeds=MAX_RUNS)


@pytest.mark.parametrize(("name", "runs"), [("grid", 90), ("learners", 18), ("random", 60)])
def test_the_examples_are_valid(name, runs):
    assert prepare(Path(__file__).parents[2] / f"examples/sweeps/{name}.yaml").size == runs


@pytest.mark.parametrize(
    ("sweep", "words"),
    [
        ({"learner.inertia": [0.5, 1]}, "sweep.learner.inertia: .*belong under `grid`"),
        ({"grid": {"learner.inertia": {"range": [0.4, 1]}}}, "sweep.grid.learner.inertia.range: .*under random.axes"),
        ({"random": {"samples": 3, "axes": {"learner.particles": {"range": [16, 32]}}}}, "draw it with integers"),
    ],
)
def test_an_axis_of_the_wrong_form_is_told_the_right_one(sweep, words):
    with pytest.raises(SpecError, match=words):
        Sweep.parse({"seed": 1, "problem": "world", "sweep": sweep})


def test_an_axis_may_be_any_python_collection():
    for values in ({32, 16}, (2**n for n in (4, 5)), {16: "few", 32: "many"}.keys()):
        sweep = Sweep.parse({"problem": "world", "sweep": {"grid": {"learner.particles": values}}})
        assert [cell.label for cell in sweep.cells] == ["particles=16", "particles=32"]


def test_blocks_that_were_each_read_before_are_still_checked_together():
    learner = {"archive": {"strategies": [[0.0] * 77]}}
    with pytest.raises(SpecError, match="in the cell 'hidden=6"):
        Sweep.parse({"problem": "world", "learner": learner, "sweep": {"grid": {"problem.hidden": [5, 6]}}})


@pytest.mark.parametrize(
    ("values", "meant"),
    [
        (np.arange(0.1, 0.5, 0.1), [0.1, 0.2, 0.3, 0.4]),
        (np.linspace(0.1, 0.7, 4, dtype=np.float32), [0.1, 0.3, 0.5, 0.7]),
        (np.arange(0.3, -0.05, -0.1), [0.3, 0.2, 0.1, 0]),
        (np.logspace(-20, -18, 3), [1e-20, 1e-19, 1e-18]),
        ([1, 2**-52, 1 / 3], [1, 2**-52, 1 / 3]),
    ],
)
def test_an_axis_runs_and_shows_the_numbers_that_were_meant(values, meant):
    sweep = plan(grid={"learner.inertia": values})
    assert [each["inertia"] for each in stored(sweep, "learner")] == meant
    assert [cell.label for cell in sweep.cells] == [f"inertia={value}" for value in meant]


@settings(derandomize=True)
@given(st.integers(-300, 300), st.integers(1, 50), st.integers(3, 100), st.integers(0, 6))
def test_any_decimal_steps_lose_their_dust(first, step, count, places):
    unit = 10**places
    values = np.linspace(first / unit, (first + step * (count - 1)) / unit, count).tolist()
    assert without_dust(values) == [(first + step * n) / unit for n in range(count)]


def test_weights_keep_every_bit():
    weights = [[0.1 + 0.2] * 77]
    (learner,) = stored(plan(grid={"learner.archive.strategies": [weights]}), "learner")
    assert learner["archive"]["strategies"] == weights


TWINS = [
    ({"grid": {"learner": ["pso", "PSO"]}}, "sweep.grid.learner: the cells 'learner=pso' and 'learner=PSO'"),
    ({"grid": {"learner": ["pso", {"kind": "pso", "inertia": 1}]}}, "sweep.grid.learner: .*the same run"),
    ({"grid": {"problem.food": [1, 2], "learner.inertia": [0.5, "5e-1"]}}, "sweep.grid.learner.inertia: .*same run"),
    ({"grid": {"learner.inertia": [0.3, 0.1 + 0.2]}}, "0.3 is listed twice"),
    ({"grid": {"learner.inertia": [1 / 3, 1 - 2 / 3]}}, "the same run"),
    ({"grid": {"problem.phases.0.tasks": ["grazing + survival", ["Survival", "grazing"]]}}, "the same run"),
    ({"variants": [{"name": "a"}, {"name": "b", "learner.inertia": 1.0}]}, "sweep, variant 2: the cells 'a' and 'b'"),
    ({"variants": [{"learner.inertia": 0.3}, {"learner.inertia": 0.1 + 0.2}]}, "the same run"),
    (
        {"grid": {"problem.phases.0.iterations": [3, 4], "problem.phases.*.iterations": [5, 6]}},
        r"sweep.grid.problem.phases.0.iterations: .*no effect",
    ),
    (
        {
            "random": {
                "samples": 3,
                "axes": {f"problem.phases.{step}.iterations": {"integers": [1, 999]} for step in "0*"},
            }
        },
        r"sweep.random.axes.problem.phases.0.iterations: this axis has no effect",
    ),
]


@pytest.mark.parametrize(("sweep", "words"), TWINS)
def test_cells_that_are_the_same_run_are_refused(sweep, words):
    with pytest.raises(SpecError, match=words):
        plan(**sweep)


def test_choices_that_mean_the_same_make_one_cell_also_when_read_back():
    sweep = plan(random={"samples": 30, "axes": {"learner": {"choices": ["pso", "PSO", "elude"]}}})
    assert sorted(each["kind"] for each in stored(sweep, "learner")) == ["elude", "pso"]
    again = Sweep.stored(sweep.to_dict(), [(cell.label, cell.settings) for cell in sweep.cells])
    assert list(again.stored_members()) == list(sweep.stored_members())


def test_a_stored_sweep_keeps_its_equal_cells_and_its_dust():
    written = small_world() | {"sweep": {"grid": {"learner.inertia": [0.3, 0.1 + 0.2, "0.3"]}}}
    sweep = Sweep.stored(written, [(label, {}) for label in "abc"])
    assert [each["inertia"] for each in stored(sweep, "learner")] == [0.3, 0.1 + 0.2, 0.3]


def test_seeds_lose_their_dust():
    assert plan(seeds=np.arange(0.1, 0.35, 0.1) * 10).seeds == [1, 2, 3]
    assert "seed 3 is listed twice" in refusal(seeds=[3, (0.1 + 0.2) * 10])
