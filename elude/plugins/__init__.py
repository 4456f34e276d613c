"""Researchers' own problems and learners: loading them, checking them, and keeping their faults from a server."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from elude.core import plugin_files as files
from elude.core.blame import PluginError, explain

if TYPE_CHECKING:
    from elude.contracts import Experiment
    from elude.spec.model import Spec

__all__ = ["PluginError", "explain", "guarded_experiment", "isolate", "load_files"]


def load_files(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Registers the kinds in these Python files, for this process and those that it starts."""
    from elude.kinds import registries

    with files.adding(map(Path, paths)):
        for registry in registries.values():
            registry.refresh()
        for registry in registries.values():
            registry.names()


def isolate(on: bool = True) -> None:
    """Keeps outside code out of this process: from now on its kinds are stand-ins that call child processes."""
    from elude.core.registry import Registry
    from elude.kinds import registries
    from elude.plugins.isolation import stand_ins
    from elude.plugins.isolation.limits import generation_seconds, gigabytes

    if on:  # A bad setting should stop a server at its start.
        generation_seconds()
        gigabytes()
    if bool(Registry.proxies) != on:
        Registry.proxies = stand_ins if on else None
        for registry in registries.values():
            registry.refresh()


@contextmanager
def guarded_experiment(spec: "Spec") -> Iterator["Experiment"]:
    """A fresh experiment, which lives in a child process if its problem or learner is a stand-in."""
    from elude.plugins.isolation.guarded import GuardedExperiment
    from elude.plugins.isolation.stand_ins import StandIn

    if isinstance(spec.problem, StandIn) or issubclass(spec.learner, StandIn):
        with closing(GuardedExperiment(spec)) as experiment:
            yield experiment
    else:
        yield spec.problem.experiment(spec)
