import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from elude.core.errors import InputError, SpecError
from tests.maze.helpers import CORRIDOR, ROOMS, run

ID = "elude.maze.environment:elude/Maze-v0"


def make(**settings):
    return gymnasium.make(ID, **settings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"map": ROOMS, "render_mode": "ansi"}, {"terrain": {"size": 5}}])
def test_it_passes_gymnasiums_checks(settings):
    check_env(make(**settings).unwrapped)


def test_an_animats_moves_lead_the_same_way_in_the_environment():
    rows = ["..O..", ".....", "O..F.", "..O.."]
    result, environment = run("1x", map=rows, blocks=1, runs=20), make(map=rows)
    for iteration in range(1, 21):
        (episode,) = result.spec.problem.replay(result, {"iteration": str(iteration)})["episodes"]
        assert any(list(environment.reset(seed=seed)[1]["cell"]) == episode["path"][0] for seed in range(500))
        steps = [environment.step(move) for move in episode["headings"][1:]]
        assert [list(step[4]["cell"]) for step in steps] == episode["path"][1:]
        assert [step[1:4] for step in steps] == [(-1, False, False)] * (episode["moves"] - 1) + [(-1, True, False)]


def test_a_blocked_move_goes_nowhere_and_the_run_is_cut_off():
    environment = make(map=CORRIDOR, max_moves=2, render_mode="ansi")
    seen, start = environment.reset(seed=1)
    assert (seen[0], start["action_mask"].nonzero()[0].tolist()) == (1, [2, 6])
    assert environment.render().splitlines()[1].index("@") == start["cell"][1]
    assert environment.step(0)[4]["cell"] == start["cell"]
    assert environment.step(0)[2:4] == (False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        environment.step(0)


def test_its_settings_are_checked_like_a_specs():
    with pytest.raises(SpecError, match="did you mean 'max_moves'"):
        make(max_move=5)


def test_a_run_starts_where_it_is_told_to_in_a_map_from_a_file(tmp_path):
    (path := tmp_path / "corridor.txt").write_text("\n".join(CORRIDOR))
    environment = make(map_file=path)
    assert environment.reset(options={"cell": (1, 5)})[1]["cell"] == (1, 5)
    assert environment.step(2)[2]
    for place in ((0, 0), (1, 6), (9, 9), (-1, 1), 3, "ab"):
        with pytest.raises(InputError, match="of a free cell"):
            environment.reset(options={"cell": place})


@pytest.mark.parametrize("action", [8, -1, 1.0, None, [1, 2]])
def test_other_actions_are_refused(action):
    for environment, given in ((make(), action), (gymnasium.make_vec(ID, 1), [action])):
        environment.reset()
        with pytest.raises(gymnasium.error.InvalidAction):
            environment.step(given)


@pytest.mark.parametrize("seed", [3, [5, 0, 5, 1, 2, 9]])
def test_many_at_once_equal_as_many_single_ones(seed):
    settings = {"map": ROOMS, "max_moves": 9, "render_mode": "ansi"}
    ours, plain = (gymnasium.make_vec(ID, 6, mode, **settings) for mode in (None, "sync"))
    outcomes = [(ours.reset(seed=seed), plain.reset(seed=seed))]
    outcomes += [(ours.step(moves), plain.step(moves)) for moves in np.random.default_rng(0).integers(8, size=(99, 6))]
    assert np.any([outcome[2:4] for outcome, _ in outcomes[1:]], axis=(0, 2)).all()
    assert ours.render() == plain.render()
    for (*values, info), (*expected, usual) in [*outcomes, (ours.reset(), plain.reset())]:
        np.testing.assert_equal((values, info), (expected, usual | {"cell": np.array(usual["cell"].tolist())}))
