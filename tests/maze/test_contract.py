"""The manual's own learner, and learners that do not keep the contract."""

from collections import defaultdict, deque

import numpy as np
import pytest

import elude
from elude import kinds
from elude.core.contracts import BaseLearner
from elude.core.state import pack, unpack
from elude.maze import Animat
from elude.plugins import load_files
from elude.plugins.conformance import assert_conforms
from tests.manual import DOCS, blocks
from tests.maze.helpers import CORRIDOR, ROOMS
from tests.plugins.conftest import untouched_registries  # noqa: F401

(SOURCE,) = (code for code in blocks(DOCS / "classifier.md", "python") if "(Animat)" in code)


def data(learner="q-learner", **problem):
    return {"seed": 1, "problem": {"kind": "maze", "map": ROOMS, "blocks": 4, "runs": 80} | problem, "learner": learner}


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    load_files([tmp_path / "mine.py"])


class Eastward(Animat):
    kind = "eastward"
    columns = summarized = ("starts",)
    starts, move = 0, 2

    def start(self):
        self.starts += 1

    def choose(self, percept):
        return self.move

    def learn(self, percept, move, next_percept):
        pass


def test_the_manuals_learner_learns_conforms_and_shows_its_work(plugin):
    assert_conforms("q-learner")
    room = elude.run(data(map=["OOOOO", "O..FO", "O...O", "O...O", "OOOOO"], blocks=20, runs=300))  # none look alike
    assert room.summary["late_moves"] < 1.1 * room.summary["optimum"] < room.metrics["moves"][:20].mean()
    result = elude.run(data())
    assert "classifiers" not in result.summary
    last = [result.replay({"block": str(block)})["episodes"][-1] for block in range(1, 5)]
    assert np.mean([episode["moves"] for episode in last]) == result.metrics["moves"][-1]
    traces = {trace.get("name"): trace for trace in result.pictures()["maze"]["data"]}
    assert len(traces["move on a shortest path"]["x"]) > len(traces["other move"]["x"])


def test_it_can_be_swept(plugin):
    result = elude.run(data(runs=20) | {"sweep": {"grid": {"learner.explore": [0, 1]}, "seeds": 2}}, threads=1)
    assert [row["rank"] for row in result.table] == [1, 2]


@pytest.mark.parametrize(("max_moves", "moves", "success"), [(5, 3, 1), (2, 1.8, 0.4)])
def test_moves_are_counted_as_for_the_classifier_and_own_columns_are_measures(max_moves, moves, success):
    kinds.learners.add(Eastward)
    result = elude.run(data("eastward", map=CORRIDOR, blocks=500, runs=4, max_moves=max_moves))
    assert result.metrics["moves"].mean() == pytest.approx(moves, abs=0.1)
    assert result.metrics["success"].mean() == pytest.approx(success, abs=0.04)
    assert result.metrics["starts"].tolist() == [1, 2, 3, 4]
    assert (result.measures[-1].name, result.measures[-1].value) == ("starts", 4)


def test_a_checkpoint_keeps_what_plain_python_keeps():
    def new():
        animat = Eastward(None, None)
        animat.table, animat.recent = defaultdict(lambda: defaultdict(float)), deque(maxlen=2)
        return animat

    animat, restored = new(), new()
    animat.table["..", 1][2] = -np.inf
    animat.recent += [(1, "a"), None]
    animat.others = [{3}, np.float32(0.1), np.arange(4, dtype=np.uint8).reshape(2, 2), ["dict"]]
    restored.restore(unpack(pack(animat.save())))
    assert repr([restored.recent, restored.others]) == repr([animat.recent, animat.others])
    assert restored.table == animat.table
    assert restored.table["..", 1][5] == restored.table["new"][0] == 0


def test_a_learner_that_breaks_the_contract_is_told_how():
    kinds.learners.add(type("Rogue", (BaseLearner,), {"kind": "rogue", "family": "maze"}))
    with pytest.raises(elude.SpecError, match=r"learner\.kind: .* subclass of elude\.maze\.Animat"):
        elude.Spec.parse(data("rogue"))
    with pytest.raises(elude.EludeError, match="must define choose and learn"):
        kinds.learners.add(type("Idle", (Animat,), {"kind": "idle"}))
    for change, words in (({"move": -1}, "from 0 to 7, not -1"), ({"columns": ("moves",)}, "'moves' already")):
        kinds.learners.add(type("Changed", (Eastward,), change))
        with pytest.raises(elude.EludeError, match=words):
            elude.run(data("eastward"))
