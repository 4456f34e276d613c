"""The conformance check: short runs that show whether a problem and a learner keep the contracts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from elude import kinds
from elude.core.blame import explain
from elude.core.contracts import Json
from elude.core.errors import InputError, suggest
from elude.core.search.learner import Learner
from elude.core.search.problem import Problem
from elude.plugins.conformance import learners, problems, runs
from elude.spec.model import Spec

CHANGING_PROBLEM = {"kind": "moving-peaks", "change_every": 250}


@dataclass(frozen=True)
class Outcome:
    rule: str
    breach: str | None
    """How the rule was broken, or None if it was kept."""


def check(subject: str | Mapping[str, Any]) -> list[Outcome]:
    """Checks the problem and learner of a spec, or a kind by name with its default settings and a fitting partner."""
    trial = runs.Trial(Spec.parse({"seed": 1} | (_spec_for(subject) if isinstance(subject, str) else dict(subject))))
    rules = [
        *(problems.RULES if isinstance(trial.spec.problem, Problem) else ()),
        *runs.RULES,
        *(learners.RULES if issubclass(trial.spec.learner, Learner) else ()),
    ]
    return [_apply(rule, trial) for rule in rules]


def assert_conforms(subject: str | Mapping[str, Any]) -> None:
    """`check`, for a test suite."""
    if broken := [f"{outcome.rule}: {outcome.breach}" for outcome in check(subject) if outcome.breach]:
        raise AssertionError("\n".join(broken))


def _apply(rule: Callable[[runs.Trial], None], trial: runs.Trial) -> Outcome:
    words = rule.__name__.replace("_", " ")
    try:
        rule(trial)
    except Exception as error:
        return Outcome(words, explain(error))
    return Outcome(words, None)


def _spec_for(name: str) -> Json:
    if name in kinds.problems.names():
        return {"problem": name}
    if name not in kinds.learners.names():
        for role, registry in kinds.registries.items():
            if name in registry.names():  # a part of the problem that its family names
                return {"problem": {"kind": registry.get(name).family, role: name}}
        known = [name for registry in kinds.registries.values() for name in registry.names()]
        raise InputError(f"no problem or learner '{name}' is installed here; {suggest(name, known)}")
    family = kinds.learners.get(name).family
    if family == Learner.family:
        return {"problem": CHANGING_PROBLEM, "learner": name}
    for partner, kind in kinds.problems.usable().items():
        if kind.family == family:
            return {"problem": {"kind": partner} | kind.trial_settings, "learner": name}
    raise InputError(f"no problem of the family '{family}' is installed, so learner '{name}' cannot be checked")
