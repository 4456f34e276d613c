"""How long a spec will take, from a short trial. The trial has its own process, so it can be cut off at any point."""

import json
import subprocess
import sys
import time

from elude.clock import working_time
from elude.errors import EludeError
from elude.spec.model import Spec
from elude.workers import Workers

TRIAL_SECONDS = 0.15
PATIENCE_SECONDS = 45
"""Enough to compile a kernel on first use."""


def estimate_seconds(spec: Spec) -> float:
    """The run's time on one core of this machine, if it goes on as it starts."""
    # -P keeps the working folder's modules out.
    command = [sys.executable, "-P", "-m", __name__]
    try:
        trial = subprocess.run(
            command, input=json.dumps(spec.to_dict()), capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        return float(trial.stdout.rpartition(" ")[2])
    except subprocess.TimeoutExpired:
        raise EludeError(f"its first iterations alone take more than {PATIENCE_SECONDS} s") from None
    except ValueError:
        raise EludeError("a short trial of it failed; the run itself will say why") from None


def _trial(spec: Spec) -> float:
    experiment, workers = spec.problem.experiment(spec), Workers(1)
    experiment.advance(workers, 0)  # the first iteration pays for imports and kernels
    if experiment.finished:
        experiment = spec.problem.experiment(spec)
    # One clock leaves out other processes' turns, and the other a kernel that is first needed later.
    starts = {clock: clock() for clock in (time.process_time, working_time)}
    done = len(experiment.advance(workers, TRIAL_SECONDS).rows)
    return min(clock() - start for clock, start in starts.items()) / done * experiment.iterations


if __name__ == "__main__":
    print("seconds:", _trial(Spec.parse(json.load(sys.stdin))))
