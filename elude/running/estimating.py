"""How long a spec will take, from a short trial. The trial has its own process, so it can be cut off at any point."""

import time

from elude.core.contracts import Json
from elude.core.driving import working_time
from elude.core.errors import EludeError, InputError
from elude.core.evaluator import Evaluator
from elude.core.parallel.child import Child, ChildError, ChildTimeout
from elude.spec.model import Spec

TRIAL_SECONDS = 0.15
PATIENCE_SECONDS = 45
"""Enough to compile a kernel on first use."""


def estimate_seconds(spec: Spec, child: Child) -> float:
    """The run's time on one core of this machine, if it goes on as it starts. `child` must be fresh."""
    try:
        return child.call(_trial, spec.to_dict(), limit=PATIENCE_SECONDS)
    except ChildTimeout:
        raise EludeError(f"its first iterations alone take more than {PATIENCE_SECONDS} s") from None
    except (ChildError, InputError):
        raise EludeError("a short trial of it failed; the run itself will say why") from None
    finally:
        child.end()


def _trial(data: Json) -> float:
    spec = Spec.parse(data)
    experiment, evaluator = spec.problem.experiment(spec), Evaluator(1)
    experiment.advance(evaluator, 0)  # the first iteration pays for imports and kernels
    if experiment.finished:
        experiment = spec.problem.experiment(spec)
    # One clock leaves out other processes' turns, and the other a kernel that is first needed later.
    starts = {clock: clock() for clock in (time.process_time, working_time)}
    done = len(experiment.advance(evaluator, TRIAL_SECONDS).rows)
    return min(clock() - start for clock, start in starts.items()) / done * experiment.iterations
