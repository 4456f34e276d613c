"""Running one member of a sweep, and preparing a fresh child process for that."""

import sys
from collections.abc import Callable
from pathlib import Path

from elude import kinds
from elude.bundles.saving import save_member
from elude.contracts import Block, Experiment, Json
from elude.core import host, sending
from elude.core.blame import explain
from elude.runs.driving import drive
from elude.spec.model import Spec
from elude.sweeps.members import Outcome
from elude.sweeps.plan import Sweep
from elude.workers import Workers


def run(spec: Json, cell: int, folder: Path, threads: int, report: Callable[[float], int] = host.ask) -> Outcome:
    """`report` takes the share of the run that is done, and gives the number of threads that it may now use."""
    workers, reporting = Workers(threads), False

    def watch(experiment: Experiment, _: Block) -> None:
        nonlocal reporting
        if not experiment.finished:
            reporting = True
            workers.threads = report(experiment.iteration / experiment.iterations)
            reporting = False

    try:
        result = drive(Spec.parse(spec), workers, watch)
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
