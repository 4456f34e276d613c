import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from plotly.graph_objects import Figure

from elude.core.errors import InputError
from elude.maze.maps.grid import MOVES, OFFSETS
from tests.maze.helpers import CORRIDOR, ROOMS, run

FAMILIES = ["3z", "fuzzy", "td"]


@pytest.mark.parametrize("case", FAMILIES)
def test_replays_are_the_runs_that_were_measured(case):
    result = run(case, map=ROOMS, blocks=70, runs=12, max_moves=20)
    replays = [result.spec.problem.replay(result, {"block": str(block)})["episodes"] for block in range(1, 71)]
    for episodes, row in zip(zip(*replays, strict=True), (0, 11), strict=True):
        moves = [episode["moves"] for episode in episodes]
        assert np.mean(moves) == pytest.approx(result.metrics["moves"][row])
        assert np.std(moves, ddof=1) / np.sqrt(70) == pytest.approx(result.metrics["moves_error"][row])
        assert np.mean([episode["captured"] for episode in episodes]) == pytest.approx(result.metrics["success"][row])
        for episode in episodes:
            path = episode["path"]
            steps = [(after[0] - before[0], after[1] - before[1]) for before, after in pairwise(path)]
            assert steps == [OFFSETS[heading] for heading in episode["headings"][1:]]
            cells = "".join(ROOMS[row][column] for row, column in path)
            assert cells == "." * episode["moves"] + ".F"[episode["captured"]]
            assert episode["shortest"] <= episode["moves"]


@pytest.mark.parametrize("request_", [{"iteration": "0"}, {"iteration": "6"}, {"block": "x"}, {"tasks": "a"}])
def test_a_replay_that_does_not_exist_is_refused(request_):
    result = run(blocks=2, runs=5)
    with pytest.raises(InputError, match=next(iter(request_))):
        result.spec.problem.replay(result, request_)


@pytest.mark.parametrize("case", FAMILIES)
def test_the_table_lists_every_classifier_once(case):
    result = run(case, blocks=1)
    table = result.spec.problem.tables(result)["knowledge"]
    names = [column for column in table if column not in {"value", "moves_ahead"}]
    assert len(set(zip(*(table[name] for name in names), strict=True))) == result.metrics["classifiers"][-1]
    for percept, move, capture in zip(table["percept"], table["move"], table["capture"], strict=True):
        assert percept[MOVES.index(move)] == ".F"[capture]


@pytest.mark.parametrize("case", ["3z", "fuzzy"])
def test_the_picture_points_the_way_that_was_learned(case):
    result = run(case, map=CORRIDOR, blocks=1)
    traces = {trace.get("name"): trace for trace in result.spec.problem.pictures(result)["maze"]["data"]}
    arrows = np.array(traces["move on a shortest path"]["x"], float).reshape(-1, 7)
    assert arrows[:, :2] == pytest.approx(np.arange(2, 7)[:, None] + [-0.3, 0.3])
    assert (traces["other move"]["x"], traces["target"]["x"], traces["target"]["y"]) == ([], [7], [2])


@pytest.mark.parametrize("problem", [{}, {"terrain": {"size": 60, "density": 0.3, "targets": 20}}])
@pytest.mark.parametrize("case", FAMILIES)
def test_every_view_is_valid_from_before_the_first_run(case, problem):
    finished = run(case, blocks=2, runs=30, **problem)
    waiting = replace(finished, metrics={name: values[:0] for name, values in finished.metrics.items()}, state=None)
    kind = finished.spec.problem
    for record in (finished, waiting):
        pictures = kind.pictures(record)
        assert set(pictures) == ({"maze", "memberships"} if case == "fuzzy" else {"maze"})
        json.dumps([pictures, kind.tables(record), record.summary], allow_nan=False)
        for picture in pictures.values():
            assert Figure(picture).layout.title.text
    charted = {series.column for chart in kind.charts(finished.spec) for series in chart.series}
    assert charted == set(finished.metrics) - {"iteration", "moves_error"}
    assert kind.charts(finished.spec)[0].levels["shortest path"] == finished.summary["optimum"]
