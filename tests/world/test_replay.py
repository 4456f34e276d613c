import json

import numpy as np
import pytest

import elude
from elude.core.errors import InputError

TEAM = [{"name": "scouts", "count": 3, "senses": ["food", "obstacles"]}, {"count": 6, "speed": 0.5}]
PHASES = [{"tasks": "grazing", "iterations": 10}, {"tasks": "hunting", "iterations": 10, "world": {"food": 7}}]


def run(iterations=None, **settings):
    phases = [{"tasks": "grazing", "iterations": iterations}] if iterations else PHASES
    problem = {"kind": "world", "size": 20, "steps": 45, "phases": phases} | settings
    learner = {"kind": "elude", "particles": 8, "sub_swarms": 2, "archive": {"store_every": 5, "threshold": 0}}
    return elude.run({"seed": 1, "problem": problem, "learner": learner})


def replay(result, **request):
    return result.spec.problem.replay(result, {name: str(value) for name, value in request.items()})


@pytest.fixture(scope="module")
def result():
    return run(species=TEAM, obstacles=2, obstacle_radius=2, hunt_radius=4)


@pytest.mark.parametrize("iteration", [10, 20])
def test_replays_of_the_held_out_worlds_give_the_recorded_score(result, iteration):
    first = result.spec.problem.first_seed(iteration, held_out=True)
    films = [replay(result, iteration=iteration - 2, seed=first + world) for world in range(16)]
    assert np.mean([film["fitness"] for film in films]) == result.metrics["held_out"][iteration - 1] > 0
    assert replay(result, iteration=iteration)["frames"] == films[0]["frames"]


def test_frames_tell_the_whole_story(result):
    film = json.loads(json.dumps(replay(result), allow_nan=False))
    frames = film["frames"]
    assert (film["iteration"], film["carnivore_mode"], len(film["obstacles"])) == (20, "flee", 4)
    assert [frame["step"] for frame in frames] == list(range(46))
    assert sum(len(frame["food"]) for frame in frames) == 3 * (7 + film["counts"]["food"])
    assert sum(len(frame["died"]) for frame in frames) == film["counts"]["deaths"] > 0
    assert sum(len(frame["touching"]) for frame in frames[:-1]) == film["counts"]["collisions"] > 0
    assert 0 < 2 * sum(len(frame["caught"]) for frame in frames) <= film["counts"]["credits"]

    scouts, others = film["species"]
    assert (scouts["name"], scouts["count"], others["speed"]) == ("scouts", 3, 0.5)
    assert scouts["sensed"] == {"food": 2, "agents": 0, "carnivores": 0, "obstacles": 2}
    assert len(frames[0]["sensed"]) == 3 * 4 + 6 * 8
    ways = (np.reshape(frames[0]["food"], (-1, 3))[:, 1:] - frames[0]["agents"][:2]).astype(np.int16)
    assert frames[0]["sensed"][:2] == np.hypot(*ways.T).argsort()[:2].tolist()


def test_a_strategy_can_be_tried_under_other_tasks(result):
    assert replay(result, iteration=10)["frames"][0]["carnivores"] == []
    film = replay(result, iteration=10, tasks="Survival grazing")
    assert (film["label"], film["carnivore_mode"]) == ("grazing + survival", "chase")
    assert len(film["frames"][0]["carnivores"]) == 20


def test_an_archive_entry_is_replayed(result):
    stored = next(event for event in result.events if event["kind"] == "archive_store")
    film = replay(result, entry=stored["entry"], seed=3)
    assert film["counts"]["food"] == result.spec.problem.settings.simulate(stored["weights"], 3).food[0] > 0


def test_a_long_evaluation_is_thinned_but_played_to_its_end():
    result = run(10, steps=3001)
    film = replay(result, seed=0)
    assert film["every"] > 1
    assert film["frames"][-1]["step"] == 3001
    assert len(json.dumps(film)) < 1_500_000
    assert film["counts"]["food"] == result.spec.problem.settings.simulate(result.strategies[10], 0).food[0]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"iteration": "soon"}, "whole number"),
        ({"seed": "9" * 30}, "whole number"),
        ({"entry": 99}, "no archive entry 99"),
        ({"tasks": "dancing"}, "unknown task"),
    ],
)
def test_a_bad_request_is_explained(result, request_, message):
    with pytest.raises(InputError, match=message):
        replay(result, **request_)


def test_a_run_without_a_strategy_says_so():
    with pytest.raises(InputError, match="nothing to replay yet"):
        replay(run(9))


def test_an_iteration_just_after_a_change_shows_the_new_task(result):
    assert replay(result, iteration=11)["tasks"] == ["hunting"]
