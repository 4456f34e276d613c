"""Cells that would be the same run, because phases override an axis or two spellings mean one value."""

import pytest

from elude import SpecError
from elude.spec.sweeps.plan import Sweep


def plan(base, **sweep):
    return Sweep.parse(base | {"sweep": sweep})


def world_with(*overrides, **settings):
    return {"kind": "world", "phases": [{"tasks": "grazing", "world": each} for each in overrides]} | settings


def cart_pole_with(*parameters):
    return {"kind": "gym", "phases": [{"iterations": 1, "parameters": each} for each in parameters]}


OVERRIDDEN = [
    (world_with({"food": 1}, {"food": 2}), world_with({"food": 1}, {"speed": 2}), "problem.food"),
    (world_with({"normalisers": {"food": 9}}), world_with({"normalisers": {"deaths": 9}}), "problem.normalisers.food"),
    (world_with({}, schedule={"shortest": 1, "longest": 9}), world_with({}), "problem.phases.0.iterations"),
    (cart_pole_with({"length": 1}, {"length": 2}), cart_pole_with({"length": 1}, {}), "problem.parameters.length"),
]


@pytest.mark.parametrize(("always", "not_always", "path"), OVERRIDDEN)
@pytest.mark.parametrize("drawn", [False, True])
def test_an_axis_that_every_phase_overrides_is_refused(always, not_always, path, drawn):
    axes = {path: {"integers": [3, 4]}, "learner.inertia": {"range": [0, 1]}}
    sweep = {"random": {"samples": 2, "axes": axes}} if drawn else {"grid": {path: [3, 4]}}
    with pytest.raises(SpecError, match=f"{path}: .*no effect"):
        plan({"seed": 1, "problem": always}, **sweep)
    assert len(plan({"seed": 1, "problem": not_always}, **sweep).cells) == 2


def test_obstacles_that_every_phase_overrides_still_decide_the_inputs():
    assert len(plan({"problem": world_with({"obstacles": 0})}, grid={"problem.obstacles": [0, 1]}).cells) == 2


def test_one_maze_in_two_spellings_is_one_cell_too_many():
    with pytest.raises(SpecError, match="the same run"):
        plan({"problem": "maze"}, grid={"problem.map": ["O.F\nO..", "1,0,9\r\n1,0,0"]})
