import json
from itertools import pairwise

import numpy as np
import pytest

import elude
from elude import Batch, Spec, SpecError, World

CANDIDATES = np.random.default_rng(0).uniform(-5, 5, (21, 77))


def spec_of(seed=0, **settings):
    return Spec.parse({"seed": seed, "problem": {"kind": "world"} | settings})


def problem_of(seed=0, **settings):
    return spec_of(seed, **settings).problem


def sequence(problem):
    return [(span.label, span.last - span.first + 1) for span in problem.spans]


def test_the_default_is_the_papers_sequence():
    labels = ["grazing", "hunting", "grazing + survival", "hunting", "grazing + awareness"]
    assert sequence(problem_of()) == [(label, 1000) for label in labels]


@pytest.mark.parametrize(
    "tasks", ["grazing + survival", "Survival,GRAZING", ["survival", " Grazing "], ["grazing+survival"]]
)
def test_tasks_can_be_written_in_many_ways(tasks):
    assert problem_of(phases=[{"tasks": tasks}]).phases[0].tasks == ("grazing", "survival")


def phase(**settings):
    return {"phases": [{"tasks": "hunting"}, {"tasks": "grazing"} | settings]}


@pytest.mark.parametrize(
    ("settings", "field", "message"),
    [
        ({"agnets": 3}, "agnets", "did you mean 'agents'"),
        ({"food": -1}, "food", "at least 0"),
        ({"speed": float("nan")}, "speed", "finite"),
        ({"phases": []}, "phases", "at least 1"),
        ({"agents": 4000, "steps": 100_000}, "steps", "most work allowed"),
        ({"schedule": {"shortest": 5}}, "schedule.longest", "both"),
        ({"schedule": {"shortest": 5, "longest": 4}}, "schedule.shortest", "swap"),
        ({"schedule": {"repeat": 500}}, "schedule", "2,500 phases"),
        (phase(tasks="grasing"), "phases.1.tasks", "did you mean 'grazing'"),
        (phase(tasks=[]), "phases.1.tasks", "at least"),
        (phase(tasks=[3]), "phases.1.tasks", "list of task names"),
        (phase(world={"fod": 3}), "phases.1.world.fod", "did you mean 'food'"),
        (phase(world={"food": -3}), "phases.1.world.food", "at least 0"),
        (phase(world={"hidden": 3}), "phases.1.world.hidden", "shape cannot change"),
        (phase(world={"size": 1e6}), "phases.1.world.eat_radius", "too small"),
        (phase(world={"agents": 4000, "steps": 100_000}), "phases.1.world", "most work allowed"),
        (phase(world={"senses": ["fod"]}), "phases.1.world.senses", "did you mean 'food'"),
        (phase(world={"senses": ["obstacles"]}), "phases.1.world.senses", "shape cannot change"),
        (phase(world={"species": [{}, {}]}), "phases.1.world.species", "shape cannot change"),
        (phase(drift={"nearest": 3}), "phases.1.drift.nearest", "shape cannot change"),
        (phase(drift={"speed": 1e-5}), "phases.1.drift.speed", "too small"),
        (
            phase(world={"obstacles": 1, "obstacle_radius": 30}, drift={"obstacles": 100, "obstacle_radius": 3}),
            "phases.1.drift.obstacles",
            "over half",
        ),
    ],
)
def test_a_bad_spec_names_the_field_and_the_fix(settings, field, message):
    with pytest.raises(SpecError) as raised:
        spec_of(**settings)
    (fault,) = raised.value.faults
    assert fault.field == f"problem.{field}"
    assert message in fault.message


def test_a_stored_spec_reads_back_as_the_same_run():
    changes = {"senses": [], "species": [{"count": 2}, {"count": 9, "hidden": 2}], "normalisers": {"food": 3}}
    spec = spec_of(
        species=[{"name": "fast", "count": 3, "speed": 2}, {"count": 4, "hidden": 2, "senses": "food"}],
        schedule={"random": 4, "shortest": 5, "longest": 9},
        **phase(world=changes, drift={"food": 0}),
    )
    again = Spec.parse(json.loads(json.dumps(spec.to_dict())))
    assert again.problem.settings == spec.problem.settings
    assert again.problem.spans == spec.problem.spans


@pytest.mark.parametrize("worlds", [1, 3, 11])
def test_fitness_does_not_depend_on_how_a_batch_is_cut(worlds):
    problem, batch = problem_of(size=20, steps=15, worlds=worlds), Batch(CANDIDATES, 2500)
    whole = problem.score(batch)
    for parts in (2, 21):
        shares = elude.Scores.join([problem.score(share) for share in batch.split(parts)])
        assert np.array_equal(shares.fitness, whole.fitness)
        assert np.array_equal(shares.counts["travel"], whole.counts["travel"])


def test_fitness_is_the_mean_over_worlds_of_their_own():
    problem = problem_of(size=20, steps=30, worlds=4, normalisers={"food": 14})
    first = problem.first_seed(7, held_out=False) + 2 * 4
    food = World(size=20, steps=30).simulate(CANDIDATES[2], range(first, first + 4)).food
    scores = problem.score(Batch(CANDIDATES[:3], 7))
    assert scores.counts["food"][2] == food.mean()
    assert scores.fitness[2] == pytest.approx(np.minimum(food / 14, 1).mean())


def test_no_two_evaluations_share_a_world():
    clones = np.tile(CANDIDATES[0], (4, 1))
    travel = [
        problem_of(seed, steps=30).score(Batch(clones, iteration, held_out=held_out)).counts["travel"]
        for seed in (0, 1)
        for iteration in (1, 2)
        for held_out in (False, True)
    ]
    assert len(np.unique(travel)) == 32


def test_a_candidate_that_is_not_finite_gets_no_fitness():
    candidates = CANDIDATES[:3].copy()
    candidates[0, 5], candidates[1, 70] = np.nan, np.inf
    assert np.isnan(problem_of(steps=5).score(Batch(candidates, 1)).fitness).tolist() == [True, True, False]


def test_a_strategy_of_another_length_never_reaches_the_kernel():
    with pytest.raises(ValueError, match="has 77 weights in this world, not 70"):
        problem_of().score(Batch(CANDIDATES[:, :70], 1))


def test_overrides_last_for_their_phase_alone():
    changes = {"food": 15, "agents": 10, "senses": ["food"], "obstacles": 2, "normalisers": {"deaths": 2}}
    phases = [{"tasks": "grazing", "iterations": 5, "world": changes}, {"tasks": "grazing"}]
    problem = problem_of(normalisers={"credits": 9}, phases=phases)
    during, after = problem.simulation(5), problem.simulation(6)
    assert (during.world.food, during.world.senses, after.world.food, after.world.senses) == (15, ("food",), 30, None)
    assert [during.world.scale[name] for name in ("food", "deaths", "credits")] == [110, 2, 9]
    assert problem.score(Batch(CANDIDATES, 5)).fitness.any()  # obstacles that came later add no inputs


def test_a_drift_is_even_keeps_its_length_when_extended_and_then_holds():
    drifting = {"tasks": "grazing", "iterations": 5, "world": {"speed": 2}, "drift": {"food": 10, "speed": 1}}
    spec = spec_of(phases=[{"tasks": "hunting", "iterations": 2}, drifting])
    expected = [(30, 1), (30, 1), (30, 2), (25, 1.75), (20, 1.5), (15, 1.25), (10, 1)]
    for run, course in ((spec, expected), (spec.extended(2).extended(1), expected + [(10, 1)] * 3)):
        worlds = [run.problem.simulation(iteration).world for iteration in range(1, run.problem.iterations + 1)]
        assert [(world.food, world.speed) for world in worlds] == course


def test_phases_repeat():
    phases = [{"tasks": "grazing", "iterations": 3}, {"tasks": "hunting", "iterations": 8}]
    assert sequence(problem_of(phases=phases, schedule={"repeat": 2})) == [("grazing", 3), ("hunting", 8)] * 2


def test_a_random_sequence_covers_the_list_and_always_changes():
    drawn = sequence(problem_of(schedule={"random": 200, "shortest": 3, "longest": 6}))
    assert len(drawn) == 200
    assert {label for label, _ in drawn} == {label for label, _ in sequence(problem_of())}
    assert {length for _, length in drawn} == {3, 4, 5, 6}
    assert all(one[0] != following[0] for one, following in pairwise(drawn))


def test_a_random_sequence_follows_the_runs_seed_unless_it_has_its_own():
    def drawn(run_seed, **own):
        return sequence(problem_of(run_seed, schedule={"random": 9, "shortest": 1, "longest": 99} | own))

    assert drawn(0) == drawn(0) != drawn(1)
    assert drawn(1, seed=0) == drawn(2, seed=0) == drawn(0)


def test_extending_a_schedule_leaves_its_past_alone():
    spec = spec_of(schedule={"random": 3, "repeat": 2, "shortest": 4, "longest": 40})
    *earlier, (label, length) = sequence(spec.problem)
    longer = spec.extended(7, [{"tasks": "survival", "iterations": 2}])
    assert sequence(longer.problem) == [*earlier, (label, length + 7), ("survival", 2)]


def test_a_phase_with_constant_fitness_points_to_calibration():
    phases = [
        {"tasks": "grazing", "world": {"food": 0}},
        {"tasks": "grazing"},
        {"tasks": "survival", "world": {"carnivores": 0}},
    ]
    zero, one = elude.run(spec_of(steps=30, phases=[each | {"iterations": 10} for each in phases])).summary["warnings"]
    assert zero.startswith("Phase 1 (grazing (food 0)) scored a constant 0")
    assert one.startswith("Phase 3 (survival (carnivores 0)) scored a constant 1")
    assert "elude calibrate" in zero
