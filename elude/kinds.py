"""The kinds that a spec may name, by role."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import Any

from elude.core.contracts import BaseLearner, BaseProblem
from elude.core.registry import Registry

problems: Registry[BaseProblem] = Registry("problem", BaseProblem)
learners: Registry[BaseLearner] = Registry("learner", BaseLearner)
registries: dict[str, Registry[Any]] = {"problem": problems, "learner": learners}
registries |= {entry.name: entry.load() for entry in entry_points(group="elude.roles")}


def __getattr__(name: str) -> Registry[Any]:
    """The registry of a role that a problem declares for parts of its own, such as `controllers`."""
    if registry := registries.get(name.removesuffix("s")):
        return registry
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def called_by(problem: str, settings: Mapping[str, Any], learner: str) -> dict[str, str]:
    """`BaseProblem.calls`. A plug-in is not asked, since it counts as outside code whatever it calls."""
    return kind.calls(settings, learner) if (kind := problems.built_in(problem)) else {}
