"""Researchers' own problems and learners: loading them, checking them, and keeping their faults from a server."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import lazy_loader

from elude.core import plugin_files
from elude.core.blame import PluginError
from elude.core.contracts import Experiment
from elude.core.registry import Registry
from elude.kinds import registries
from elude.plugins.isolation import proxies
from elude.plugins.isolation.guarded import GuardedExperiment
from elude.plugins.isolation.limits import generation_seconds, gigabytes
from elude.plugins.isolation.proxies import Proxy
from elude.spec.model import Spec

__getattr__, _, _ = lazy_loader.attach(__name__, ["conformance"])
__all__ = ["PluginError", "guarded_experiment", "isolate", "load_files"]


def load_files(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Registers the kinds in these Python files, for this process and those that it starts."""
    with plugin_files.adding(map(Path, paths)):
        for registry in registries.values():
            registry.refresh()
        for registry in registries.values():
            registry.names()


def isolate(on: bool = True) -> None:
    """Keeps outside code out of this process: from now on its kinds are proxies that call child processes."""
    if on:  # A bad setting should stop a server at its start.
        generation_seconds()
        gigabytes()
    if bool(Registry.proxies) != on:
        Registry.proxies = proxies if on else None
        for registry in registries.values():
            registry.refresh()


@contextmanager
def guarded_experiment(spec: Spec) -> Iterator[Experiment]:
    """A fresh experiment, which lives in a child process if its problem or learner is a proxy."""
    if isinstance(spec.problem, Proxy) or issubclass(spec.learner, Proxy):
        with closing(GuardedExperiment(spec)) as experiment:
            yield experiment
    else:
        yield spec.problem.experiment(spec)
