"""Which runs a worker can take: as a condition for the queue, and in words for those that it cannot."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, case, literal, or_

from elude.core.version import ENGINE_VERSION, PLATFORM
from elude_store.runs import Run
from elude_store.tables import runs

NEEDS = (
    *(runs.c.engine_version, runs.c.platform, runs.c.portable),
    *(runs.c.problem, runs.c.problem_version, runs.c.learner, runs.c.learner_version),
)
"""The columns of a run that decide it."""

Kinds = Mapping[str, int | None]
"""Versions by name. A plug-in's is known only once a slot has loaded it, and is checked there."""


@dataclass(frozen=True)
class Abilities:
    problems: Kinds
    learners: Kinds
    engine_version: int = ENGINE_VERSION
    platform: str = PLATFORM

    @property
    def condition(self) -> ColumnElement[bool]:
        return and_(
            runs.c.engine_version == self.engine_version,
            _is_among("problem", self.problems),
            _is_among("learner", self.learners),
            or_(
                runs.c.platform.is_(None),
                runs.c.platform == self.platform,
                runs.c.portable.is_(True),
                and_(runs.c.platform == self._earlier_name, runs.c.problem_version == 1, runs.c.learner_version == 1),
            ),
        )

    def objection(self, run: Run) -> str | None:
        """What the run needs that is lacking here, worded to follow "a worker"."""
        if run.engine_version != self.engine_version:
            return f"of engine version {run.engine_version}: engine {self.engine_version} would give other results"
        for role, kind, known in (("problem", run.problem, self.problems), ("learner", run.learner, self.learners)):
            if kind not in known:
                return f"that has the {role} '{kind}': install its plug-in there, or start the worker with --plugin"
            if known[kind] not in {None, version := getattr(run, f"{role}_version")}:
                return (
                    f"that has version {version} of the {role} '{kind}': version {known[kind]} would give other results"
                )
        inherited = (run.platform, run.problem_version, run.learner_version) == (self._earlier_name, 1, 1)
        if run.platform not in {None, self.platform} and not (run.portable or inherited):
            return f"on {run.platform}, where it began: on {self.platform} it would give other results"
        return None

    @property
    def _earlier_name(self) -> str:
        """0.2.0, whose kinds all had version 1, did not name AVX-512. Its runs may have begun on this very machine."""
        return self.platform.removesuffix("-avx512")


def _is_among(role: str, kinds: Kinds) -> ColumnElement[bool]:
    needed = runs.c[f"{role}_version"]
    here = {name: needed if version is None else literal(version) for name, version in kinds.items()}
    return case(here, value=runs.c[role], else_=-1) == needed
