import math

import numpy as np
import pytest

from benchmarks.baselines import maze_plain
from elude.core.errors import SpecError
from elude.maze.classifier.fuzzy import fuzzy_sets
from elude.maze.classifier.kernel.inference import turn_for
from elude.maze.classifier.kernel.playing import compiled
from elude.maze.classifier.settings import Fuzzy
from elude.maze.maps.grid import MOVES, as_flags
from elude.maze.maps.reading import write_grid
from elude.maze.replay import animat_after
from tests.maze.helpers import CORRIDOR, ROOMS, maze, run, spec

# Moves in runs 1, 11-20, 51-100 and 151-200, the standard error of the last, and late success: from an independent
# implementation with 1000 blocks on the built-in terrain.
EXPECTED = {
    "1x": (61, 54.3, 52.9, 53.1, 0.7, 0.72),
    "1y": (61, 48.0, 35.5, 30.8, 0.6, 0.88),
    "1z": (61, 41.6, 25.0, 19.8, 0.5, 0.96),
    "2x": (55, 46.2, 42.8, 42.5, 0.7, 0.82),
    "2y": (55, 38.1, 26.3, 21.9, 0.5, 0.96),
    "2z": (55, 31.2, 18.4, 14.6, 0.3, 0.99),
    "3x": (44, 32.9, 25.4, 23.6, 0.3, 0.98),
    "3y": (44, 26.1, 17.1, 14.7, 0.2, 0.99),
    "3z": (44, 21.3, 12.9, 10.7, 0.1, 1.00),
    "fuzzy": (41, 27.5, 22.0, 18.1, 0.3, 0.99),
}
FOUR_ERRORS_OF_A_DIFFERENCE = 4 * math.sqrt(2)


@compiled
def infer(sets, heights, experience, angle):
    return turn_for(sets, heights, experience, angle)


def turn(experience, angle, **changes):
    return infer(fuzzy_sets(Fuzzy(**changes)), np.zeros(7), float(experience), float(angle))


def episodes(parsed, runs, block=1):
    """The path of each run of one animat, as (cell, percept, move) for every move."""
    terrain, animat = parsed.problem.settings.maze, animat_after(parsed, 0, block)
    for done in range(runs):
        places, captured = animat.trace(done)
        cells = places[:-1] // 8
        yield list(zip(cells, terrain.percept_of[cells], places[1:] % 8, strict=True)), captured, places, animat


@pytest.mark.parametrize("case", EXPECTED)
def test_the_full_protocol_gives_the_expected_results(case):
    first, early, middle, late, error, success = EXPECTED[case]
    metrics = run(case).metrics
    moves = metrics["moves"]
    assert moves[0] == pytest.approx(first, abs=FOUR_ERRORS_OF_A_DIFFERENCE * metrics["moves_error"][0])
    assert moves[150:].mean() == pytest.approx(late, abs=FOUR_ERRORS_OF_A_DIFFERENCE * error)
    # The table gives no error for the earlier windows, which vary more than the late one.
    for window, expected in ((moves[10:20], early), (moves[50:100], middle)):
        assert window.mean() == pytest.approx(expected, abs=FOUR_ERRORS_OF_A_DIFFERENCE * max(error, 0.3))
    assert metrics["success"][150:].mean() == pytest.approx(
        success, abs=0.005 + FOUR_ERRORS_OF_A_DIFFERENCE * error / 120
    )


def test_knowledge_grows_and_the_balance_shifts_as_expected():
    nine, fuzzy = run("3z").metrics, run("fuzzy").metrics
    assert nine["classifiers"][[9, 49, 199]] == pytest.approx([94, 138, 159], abs=3)
    assert nine["experienced"][150:].mean() == pytest.approx(0.82, abs=0.02)
    assert (fuzzy["dominant"][:10].mean(), fuzzy["dominant"][150:].mean()) == pytest.approx((0.01, 0.51), abs=0.02)


@pytest.mark.parametrize("case", ["1x", "2y", "3z", "fuzzy", "td"])
def test_the_kernel_agrees_with_plain_python_on_another_maze(case):
    plain = np.array(maze_plain.play(ROOMS, case, blocks=150, runs=30), float)
    metrics = run(case, map=ROOMS, blocks=5000, runs=30).metrics
    columns = {"moves": 0, "classifiers": 2} | ({"ambiguous": 3} if case == "td" else {})
    for column, index in columns.items():
        for runs in (slice(5), slice(20, 30)):
            blocks = plain[:, runs, index].mean(axis=1)
            assert metrics[column][runs].mean() == pytest.approx(
                blocks.mean(), abs=4 * blocks.std() / math.sqrt(150) + 0.02
            )


@pytest.mark.parametrize(
    ("experience", "angle", "expected"),
    [(0.7, 2, 0.2414), (1, 2, 0.5), (2, -3, -2), (4, 2.6, 2.0259), (5, -1.4, -1.3407), (10, -4, -3), (0, 3, 0)],
)
def test_the_fuzzy_rules_give_the_check_values(experience, angle, expected):
    assert turn(experience, angle) == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("changes", [{}, {"turn_base": 0.7, "angle_top": 0, "angle_base": 1}, {"turn_base": 0.4}])
def test_the_centroid_matches_numerical_integration(changes):
    sets, rng, axis = Fuzzy(**changes), np.random.default_rng(1), np.linspace(-4, 4, 8001)
    for experience, angle in rng.uniform([0, -4], [8, 4], (60, 2)):
        levels = [
            np.interp(experience, *shape)
            for shape in ((sets.weak, [1, 0]), (sets.strong, [0, 1, 1, 0]), (sets.dominant, [0, 1]))
        ]
        union = np.zeros_like(axis)
        for level, turns in zip(
            levels, (sets.turns_if_weak, sets.turns_if_strong, sets.turns_if_dominant), strict=True
        ):
            for centre, peak in zip(range(-3, 4), turns, strict=True):
                membership = np.interp(abs(np.clip(angle, -3, 3) - centre), [sets.angle_top, sets.angle_base], [1, 0])
                union = np.maximum(union, np.clip(1 - abs(axis - peak) / sets.turn_base, 0, min(level, membership)))
        assert turn(experience, angle, **changes) == pytest.approx(np.average(axis, weights=union), abs=1e-3)


def test_every_fuzzy_move_is_one_that_plain_python_would_take():
    class NoWandering:
        def random(self):
            return 1

        def choice(self, options):
            return options

    parsed, values = spec("fuzzy", {"fuzzy": {"wander": 0}}, map=ROOMS), np.zeros((256, 8))
    names = write_grid(parsed.problem.settings.maze.percepts)
    for block in range(1, 5):
        values[:] = 0
        for path, captured, places, animat in episodes(parsed, 40, block):
            for (_, percept, move), heading in zip(path[: len(path) - captured], places % 8, strict=False):
                allowed = maze_plain.allowed_moves(names[percept], int(heading), 3)
                assert move in maze_plain.fuzzy_move(values[percept], int(heading), allowed, NoWandering())[0]
            values.flat[: animat.knowledge["values"].size] = animat.knowledge["values"]


@pytest.mark.parametrize(
    ("case", "depths"), [("1x", (1, 1, 1)), ("1y", (1, 2, 3)), ("2z", (3, 4, 5)), ("fuzzy", (3, 4, 5))]
)
def test_values_are_the_sum_of_the_stated_rewards(case, depths):
    parsed, grades = spec(case, {"reward": {"grade_1_moves": 12, "grade_2_moves": 6}}, max_moves=25), set()
    expected = np.zeros((parsed.problem.settings.maze.searching, 8))
    for path, captured, _, animat in episodes(parsed, 150):
        grade = (len(path) <= 12) + (len(path) <= 6)
        grades.add(grade if captured else None)
        for k, (_, percept, move) in enumerate(path[-2::-1][: depths[grade] * captured]):
            expected[percept, move] += (1 + grade) / 3 * math.exp(-0.57 * k)
        assert animat.knowledge["values"].reshape(-1, 8) == pytest.approx(expected, rel=1e-5)
    assert grades == {None, 0, 1, 2}


@pytest.mark.parametrize(
    ("case", "percept", "heading", "expected"),
    [
        ("1x", "........", "N", "N NE E SE S SW W NW"),
        ("2x", "........", "E", "N NE E SE S SW NW"),
        ("3x", "........", "N", "N NE E W NW"),
        ("3x", "OO.....O", "N", "E SE S SW W"),
        ("2x", "OO.....O", "N", "E SE SW W"),
    ],
)
def test_direction_levels_forbid_the_stated_moves(case, percept, heading, expected):
    allowed = animat_after(spec(case), 0).allowed_moves()[write_grid(maze().percepts).index(percept)]
    assert " ".join(np.array(MOVES)[as_flags(allowed)[MOVES.index(heading)]]) == expected


def test_a_dead_end_lifts_the_direction_rule():
    assert run("2x", map=CORRIDOR, blocks=200, runs=1, max_moves=9).metrics["success"][0] == 1


@pytest.mark.parametrize("case", ["1x", "fuzzy", "td"])
def test_a_capture_on_the_last_move_succeeds_and_a_failure_counts_in_full(case):
    metrics = run(case, map=CORRIDOR, blocks=20_000, runs=1, max_moves=1).metrics
    assert (metrics["moves"][0], metrics["moves_error"][0]) == (1, 0)
    assert metrics["success"][0] == pytest.approx(1 / 5, abs=0.012)


@pytest.mark.parametrize(("case", "learner"), [("1x", {}), ("fuzzy", {"fuzzy": {"wander": 0}}), ("td", {})])
def test_ties_are_broken_at_random(case, learner):
    # Every free cell has two or four targets in sight.
    parsed = spec(case, learner, map=["F.F", "...", "F.F"], wrap=False)
    counts = np.zeros((2, 8))
    for block in range(1, 801):
        places, _ = animat_after(parsed, 0, block).trace(0)
        counts[0, places[-1] % 8] += 1
    assert counts[0, ::2] == pytest.approx([160] * 4, abs=45)
    assert counts[0, 1::2] == pytest.approx([40] * 4, abs=25)

    # In a corridor with a target at each end, east and west are alike.
    parsed = spec(case, learner, map="F.......F", wrap=False)
    for block in range(1, 801):
        places, _ = animat_after(parsed, 0, block).trace(0)
        counts[1, places[1] % 8] += 1
    assert counts[1, [2, 6]] == pytest.approx([400, 400], abs=57)


@pytest.mark.parametrize(("typed", "case"), [("3Z", "3z"), (" TD ", "td"), (10, "fuzzy"), ("10", "fuzzy")])
def test_cases_are_read_as_people_type_them(typed, case):
    assert spec(typed).learner_settings.case == case
    assert spec(typed).name == f"classifier {case} on maze"


@pytest.mark.parametrize(
    "learner",
    [{"case": "4x"}, {"fuzzy": {"weak": [2, 1]}}, {"fuzzy": {"angle_top": 0.8}}, {"reward": {"grade_2_moves": 99}}],
)
def test_rules_that_make_no_sense_are_refused(learner):
    with pytest.raises(SpecError, match=f"learner.{next(iter(learner))}"):
        spec(learner=learner)
