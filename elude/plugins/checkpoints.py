"""Checkpoints from elsewhere, which a worker will hand to compiled kernels."""

from typing import Any

import numpy as np

from elude.core.errors import EludeError, InputError
from elude.core.state import State
from elude.kinds import registries
from elude.plugins import guarded_experiment
from elude.results.bundles.container import damaged
from elude.spec.description import Run

UNCHECKED = b"unchecked"
"""Comes before a stored checkpoint that has yet to pass `check_fit`. With it there, `unpack` refuses."""


def check_fit(run: Run, state: State) -> None:
    """Compares it with the state in which the run starts here. Restoring it, which may be slow, is left to a worker."""
    try:
        with guarded_experiment(run.spec) as experiment:
            if [*experiment.columns] != [*run.column_names]:
                raise InputError("it has other metrics")
            for name, start in experiment.save().items():
                # A plug-in's arrays may grow, and they reach none of our kernels.
                role = "learner" if name == "learner" else "problem"
                if registries[role].built_in(run.spec.kind(role)):
                    _check_form(state[name], start, f"checkpoint.{name}")
                if type(start) is int and not (type(state[name]) is int and 0 <= state[name] < 2**63):
                    raise InputError(f"checkpoint.{name} is not a count")
    except Exception as error:  # any kind's code may trip over data that it did not write
        cause = error if isinstance(error, EludeError) else repr(error)
        raise damaged(f"run {run.id or run.spec.name} does not fit its own spec ({cause})") from None


def _check_form(saved: Any, fresh: Any, path: str) -> None:
    """Kernels check no index, so an array keeps the type and shape with which it starts, unless that is empty.

    Its values can spoil only its own run, because kernels bound whatever index they derive from one.
    """
    if isinstance(fresh, dict):
        for name, part in fresh.items():
            _check_form(saved[name], part, f"{path}.{name}")
    elif isinstance(fresh, np.ndarray) and fresh.size:
        found = (saved.shape, saved.dtype) if isinstance(saved, np.ndarray) else None
        if found != (fresh.shape, fresh.dtype):
            raise InputError(f"{path} is not a {fresh.dtype} array of shape {fresh.shape}")
