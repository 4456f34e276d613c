import json
import os
import subprocess
import sys

import numpy as np
import pytest

from elude.core.errors import SpecError
from elude.core.evaluator import Evaluator
from elude.core.state import pack, unpack
from elude.maze import experiment as experiments
from elude.maze.classifier import knowledge
from tests.maze.helpers import ROOMS, data, run, spec

FAMILIES = ["2y", "fuzzy", "td"]


def rows_of(result):
    return np.stack([values for name, values in result.metrics.items() if name != "iteration"], axis=1)


@pytest.mark.parametrize("case", FAMILIES)
def test_threads_do_not_change_the_digest_but_the_seed_does(case, monkeypatch):
    monkeypatch.setattr(experiments, "SMALLEST_CHUNK_MOVES", 1)
    digests = {run(case, blocks=150, runs=40, threads=threads).digest for threads in (1, 2, 7)}
    assert len(digests) == 1
    assert run(case, blocks=150, runs=40, seed=2).digest not in digests


@pytest.mark.parametrize("replayed_moves", [0, 10**9])
@pytest.mark.parametrize("case", FAMILIES)
def test_saving_and_restoring_after_every_run_changes_nothing(case, replayed_moves, monkeypatch):
    monkeypatch.setattr(knowledge, "REPLAYED_MOVES", replayed_moves)
    parsed, rows = spec(case, map=ROOMS, blocks=70, runs=60), []
    experiment = parsed.problem.experiment(parsed)
    while not experiment.finished:
        rows += list(experiment.advance(Evaluator(1), 0).rows)
        state, experiment = unpack(pack(experiment.save())), parsed.problem.experiment(parsed)
        assert ("knowledge" in state) == (replayed_moves == 0)
        experiment.restore(state)
    assert np.array_equal(rows, rows_of(run(case, map=ROOMS, blocks=70, runs=60)))


def test_restoring_takes_a_used_experiment_back():
    parsed = spec(blocks=20)
    experiment = parsed.problem.experiment(parsed)
    experiment.advance(Evaluator(1), 0)
    state, second = experiment.save(), experiment.advance(Evaluator(1), 0).rows
    experiment.advance(Evaluator(1), 10)
    experiment.restore(state)
    assert np.array_equal(experiment.advance(Evaluator(1), 0).rows, second)


@pytest.mark.parametrize("case", FAMILIES)
def test_extending_keeps_the_past_and_equals_a_longer_run(case):
    short, long = run(case, blocks=30, runs=25), run(case, blocks=30, runs=40)
    longer = short.spec.extended(15)
    experiment = longer.problem.experiment(longer)
    experiment.restore(short.state)
    added = experiment.advance(Evaluator(1), 60)
    assert added.first == 26
    assert np.array_equal(np.concatenate([rows_of(short), added.rows]), rows_of(long))
    with pytest.raises(SpecError, match="no phases"):
        short.spec.extended(phases=[{"iterations": 5}])


def test_digests_are_those_of_every_other_machine():
    """If a change of rules alters them, raise ENGINE_VERSION too."""
    digests = {case: run(case, blocks=100, runs=100).digest[:16] for case in FAMILIES}
    assert digests == {"2y": "68ca219adf69d109", "fuzzy": "5a29ae16d5e123fc", "td": "6206bbe1b8595390"}


def test_a_processor_without_vector_extensions_gets_the_same_digests():
    specs = [data(case, blocks=100, runs=100) for case in FAMILIES]
    script = "import elude, json, sys; print(*(elude.run(each).digest for each in json.load(sys.stdin)))"
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_OPT": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(specs), env=plain, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == [run(case, blocks=100, runs=100).digest for case in FAMILIES]


def test_reading_a_spec_does_not_load_numba():
    script = (
        "import sys; from elude.spec.model import Spec; Spec.parse({'problem': 'maze', 'learner': {'case': 'td'}});"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_the_summary_averages_the_stated_runs():
    result = run(blocks=50)
    moves, summary = result.metrics["moves"], result.summary
    assert summary["optimum"] == 675 / 133
    assert summary["final_moves"] == pytest.approx(moves[180:].mean())
    assert summary["late_gain"] == pytest.approx(1 - moves[150:].mean() / moves[50:100].mean())
    assert result.spec.problem.measures(summary)[0].value == summary["final_moves"]


@pytest.mark.parametrize("case", FAMILIES)
def test_a_single_run_of_one_block_with_nothing_to_search_for(case):
    result = run(case, map=".F", blocks=1, runs=1)
    assert json.loads(json.dumps(result.summary, allow_nan=False))["final_moves"] == 1
    assert np.isnan(result.metrics["moves_error"][0])
    assert result.spec.problem.tables(result)["knowledge"]["capture"] == [True]
    assert result.spec.problem.pictures(result)["maze"]["data"]
