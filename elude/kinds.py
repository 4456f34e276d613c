"""The kinds that a spec may name, by role."""

from collections.abc import Mapping
from typing import Any

from elude.contracts import BaseLearner, BaseProblem
from elude.core.registry import Registry
from elude.world.settings import controllers as controllers

problems: Registry[BaseProblem] = Registry("problem", BaseProblem)
learners: Registry[BaseLearner] = Registry("learner", BaseLearner)
registries: dict[str, Registry[Any]] = {registry.role: registry for registry in (problems, learners, controllers)}


def called_by(problem: str, settings: Mapping[str, Any], learner: str) -> dict[str, str]:
    """`BaseProblem.calls`. A plug-in is not asked, since it counts as outside code whatever it calls."""
    return kind.calls(settings, learner) if (kind := problems.built_in(problem)) else {}
