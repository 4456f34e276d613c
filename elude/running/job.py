"""Running one member of a sweep, and preparing a fresh child process for that."""

import sys
from collections.abc import Callable

from elude import kinds
from elude.core.blame import explain
from elude.core.contracts import Block, Experiment, Json
from elude.core.errors import EludeError
from elude.core.evaluator import Evaluator
from elude.core.parallel import host, sending
from elude.results.files.disk import CannotWrite
from elude.results.saving import RunFiles
from elude.results.sweep import Outcome
from elude.running.single import Progress, drive
from elude.spec.identity import Sources
from elude.spec.model import Spec
from elude.spec.sweeps.plan import Sweep


def run(data: Json, cell: int, files: RunFiles, threads: int, report: Callable[[float], int] = host.ask) -> Outcome:
    """`report` takes the share of the run that is done, and gives the number of threads that it may now use."""
    evaluator, reporting = Evaluator(threads), False

    def watch(experiment: Experiment, _: Block) -> None:
        nonlocal reporting
        if not experiment.finished:
            reporting = True
            evaluator.threads = report(experiment.iteration / experiment.iterations)
            reporting = False

    try:
        spec = Spec.parse(data)
        _require_same_files(spec, files.sources)
        result = drive(spec, evaluator, watch, Progress(spec, files.sources, files))
        outcome = Outcome.of(result, cell)
    except (Exception, SystemExit) as error:
        if reporting or isinstance(error, CannotWrite):  # The fault is not the run's own.
            raise
        return Outcome.failed(cell, data["seed"], explain(error))
    files.save(result)
    return outcome


def _require_same_files(spec: Spec, sources: Sources) -> None:
    """A fresh child reads plug-ins anew, and they may have been edited since the sweep's process read them."""
    for role in sources:
        registry, name = kinds.registries[role], spec.kinds[role]
        if not (registry.was_added(name) or registry.built_in(name) or registry.source(name) == sources[role]):
            raise EludeError(
                f"the code of the {role} '{name}' has changed since this program loaded it; start it again"
            )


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
