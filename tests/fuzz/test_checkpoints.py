"""Whatever values a checkpoint holds, its bundle is refused, or its run goes on or fails. No worker crashes."""

import copy
import os
import subprocess
import sys
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import elude
from elude.core.evaluator import Evaluator
from elude.core.state import pack, unpack
from elude.maze import experiment as maze_experiment
from elude.plugins.checkpoints import check_fit
from elude.results.bundles.container import BadBundle
from tests.specs import small_world

TRIALS = 10 * int(os.environ.get("ELUDE_FUZZ", "8"))
PEAKS = {"kind": "moving-peaks", "environments": 2, "change_every": 1000}
MAZE = {"kind": "maze", "blocks": 3, "runs": 8}
SPECS = [
    small_world(20),
    small_world(20, learner={"kind": "recall"}),
    *({"seed": 1, "problem": PEAKS, "learner": learner} for learner in ("mqso", "pso", "race", "spso", "amppso")),
    *({"seed": 1, "problem": MAZE, "learner": {"case": case}} for case in ("3z", "fuzzy", "td")),
]
NUMBERS = [np.nan, np.inf, -np.inf, 1e308, -1e308, -1, 0, 0.5, 255, 2**31, 2**62, -(2**62)]


def places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list) and key != "rng":
            yield from places(value)


def spoilt(value, rng):
    number = NUMBERS[rng.integers(len(NUMBERS))]
    if not isinstance(value, np.ndarray) or rng.random() < 0.1:
        return [number, number, number, None, "x", [], np.zeros(2, np.int8)][rng.integers(7)]
    noise = np.frombuffer(rng.bytes(value.nbytes), value.dtype).reshape(value.shape)
    return np.where(
        rng.random(value.shape) < 0.5, [noise, np.array(number).astype(value.dtype)][rng.integers(2)], value
    )


def fate_of(result):
    try:
        check_fit(result, result.state)
    except BadBundle:
        return "refused"
    longer = result.spec.extended(20)
    experiment = longer.problem.experiment(longer)
    try:
        experiment.restore(unpack(pack(result.state)))
        for _ in range(20):
            if not experiment.finished:
                experiment.advance(Evaluator(1), 0)
    except Exception:
        return "failed"
    return "went on"


def main():
    warnings.simplefilter("ignore")
    maze_experiment.REPLAYED_MOVES = 0  # so that a small maze's checkpoint holds its knowledge
    rng, fates = np.random.default_rng(0), Counter()
    for spec in SPECS:
        sound = elude.run(spec, threads=1)
        for _ in range(TRIALS):
            found = list(places(state := copy.deepcopy(sound.state)))
            holder, key = found[rng.integers(len(found))]
            holder[key] = spoilt(holder[key], rng)
            fates[fate_of(replace(sound, state=state))] += 1
        assert elude.run(spec, threads=1).digest == sound.digest
    print(*sorted(fates), sep=", ")


def test_no_value_in_a_checkpoint_harms_the_process_that_restores_it(request):
    command = [sys.executable, "-X", "dev", "-m", "tests.fuzz.test_checkpoints"]  # which also guards Python's heap
    done = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "failed, refused, went on"), done.stderr


@pytest.mark.parametrize("count", [-1, 2.5, True, 2**63])
def test_a_checkpoint_s_counters_are_counts(count):
    result = elude.run(small_world(2), threads=1)
    with pytest.raises(BadBundle, match=r"checkpoint\.evaluations is not a count"):
        check_fit(result, result.state | {"evaluations": count})


if __name__ == "__main__":
    main()
