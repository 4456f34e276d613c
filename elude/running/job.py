"""Running one member of a sweep, and preparing a fresh child process for that."""

import sys
from collections.abc import Callable
from pathlib import Path

from elude import kinds
from elude.core.blame import explain
from elude.core.contracts import Block, Experiment, Json
from elude.core.evaluator import Evaluator
from elude.core.parallel import host, sending
from elude.results.saving import save_member
from elude.results.sweep import Outcome
from elude.running.single import drive
from elude.spec.model import Spec
from elude.spec.sweeps.plan import Sweep


def run(spec: Json, cell: int, folder: Path, threads: int, report: Callable[[float], int] = host.ask) -> Outcome:
    """`report` takes the share of the run that is done, and gives the number of threads that it may now use."""
    evaluator, reporting = Evaluator(threads), False

    def watch(experiment: Experiment, _: Block) -> None:
        nonlocal reporting
        if not experiment.finished:
            reporting = True
            evaluator.threads = report(experiment.iteration / experiment.iterations)
            reporting = False

    try:
        result = drive(Spec.parse(spec), evaluator, watch)
        outcome = Outcome.of(result, cell)
    except (Exception, SystemExit) as error:
        if reporting:  # The fault is the caller's own.
            raise
        return Outcome.failed(cell, spec["seed"], explain(error))
    return save_member(result, outcome, folder)


def surroundings(sweep: Sweep) -> bytes:
    """The sweep's kinds that a fresh child would not find by itself."""
    used = {pair for spec in sweep.specimens for pair in (("problem", type(spec.problem)), ("learner", spec.learner))}
    added = [(role, kind) for role, kind in used if kinds.registries[role].was_added(kind.kind)]
    return b"" if sweep.is_ours else sending.pack(added)


def get_ready(path: list[str], surroundings: bytes | None) -> None:
    sys.path[:] = path
    for role, kind in sending.unpack(surroundings) if surroundings else ():
        kinds.registries[role].add(kind)


def is_reusable() -> bool:
    """Not once it has imported files that the user may edit."""
    return not sending.loose_modules()
