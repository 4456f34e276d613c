import base64
from dataclasses import replace

import numpy as np
import pytest

import elude
from elude.core.batch import Batch
from elude.core.errors import InputError


def run(learner="race", **problem):
    problem = {"kind": "gmpb", "environments": 8, "change_every": 2000} | problem
    return elude.run({"seed": 1, "problem": problem, "learner": learner})


@pytest.mark.parametrize(("kind", "learner", "dimensions"), [("gmpb", "race", 5), ("moving-peaks", "mqso", 1)])
def test_each_environment_ends_with_the_error_that_the_run_recorded(kind, learner, dimensions):
    result = run(learner, kind=kind, dimensions=dimensions)
    first = result.replay({})
    later = result.replay({"iteration": first["later_iteration"]})
    shown = first["environments"] + later["environments"]
    assert [environment["number"] for environment in shown] == list(range(1, 9))
    ends = [event["error"] for event in result.events if event["kind"] == "environment_end"]
    assert [environment["frames"][-1]["error"] for environment in shown] == ends
    assert (first["points"], later["later_iteration"]) == ("evaluated", 1)


def test_in_two_dimensions_the_contours_are_those_of_the_fitness():
    result = run(dimensions=2)
    film = result.replay({})
    depths = np.frombuffer(base64.b64decode(film["environments"][1]["depths"]), np.uint8).reshape(96, 96)
    row = np.stack([(np.arange(96) + 0.5) / 0.96 - 50, np.full(96, 20.5 / 0.96 - 50)], axis=1)
    fitness = result.spec.problem.score(Batch(row, 1, evaluation=2000)).fitness
    assert (np.diff(depths[20][np.argsort(-fitness)].astype(int)) >= 0).all()
    assert len(set(depths[20])) > 20


@pytest.mark.parametrize("kind", ["gmpb", "moving-peaks"])
def test_a_projection_is_highest_at_the_highest_peak(kind):
    environment = run(kind=kind).replay({})["environments"][3]
    depths = np.frombuffer(base64.b64decode(environment["depths"]), np.uint8).reshape(96, 96)
    row, column = np.unravel_index(depths.argmin(), depths.shape)
    np.testing.assert_allclose([column / 96, row / 96], environment["peaks"][0], atol=0.03)


def test_a_run_that_does_not_repeat_shows_what_it_recommended():
    result = run()
    film = replace(result, metrics=result.metrics | {"offline_error": result.metrics["offline_error"] + 1}).replay({})
    points = [point for each in film["environments"] for frame in each["frames"] for point in frame["points"]]
    assert film["points"] == "recommended"
    np.testing.assert_allclose(points[0], result.strategies[10][:2] / 100 + 0.5, atol=1e-4)


@pytest.mark.parametrize("request_", [{"iteration": 0}, {"iteration": 999}, {"iteration": "x"}, {"block": 1}])
def test_a_bad_request_is_explained(request_):
    with pytest.raises(InputError, match="iteration"):
        run(environments=1).replay(request_)
