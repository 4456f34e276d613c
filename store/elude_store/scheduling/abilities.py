"""Which runs a worker can take: as a condition for the queue, and in words for those that it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, and_, literal, or_

from elude.version import ENGINE_VERSION, PLATFORM
from elude_store.runs import Run
from elude_store.tables import runs

NEEDS = (runs.c.engine_version, runs.c.problem, runs.c.learner, runs.c.platform, runs.c.portable)
"""The columns of a run that decide it."""


@dataclass(frozen=True)
class Abilities:
    problems: Sequence[str]
    learners: Sequence[str]
    engine_version: int = ENGINE_VERSION
    platform: str = PLATFORM

    @property
    def condition(self) -> ColumnElement[bool]:
        """A plain list would be spelt out afresh for every statement."""
        return and_(
            runs.c.engine_version == self.engine_version,
            runs.c.problem.in_([literal(kind) for kind in self.problems]),
            runs.c.learner.in_([literal(kind) for kind in self.learners]),
            or_(runs.c.platform.is_(None), runs.c.platform == self.platform, runs.c.portable.is_(True)),
        )

    def objection(self, run: Run) -> str | None:
        """What the run needs that is lacking here, worded to follow "a worker"."""
        if run.engine_version != self.engine_version:
            return f"of engine version {run.engine_version}: engine {self.engine_version} would give other results"
        for role, kind, known in (("problem", run.problem, self.problems), ("learner", run.learner, self.learners)):
            if kind not in known:
                return f"that has the {role} '{kind}': install its plug-in there, or start the worker with --plugin"
        if run.platform not in {None, self.platform} and not run.portable:
            return f"on {run.platform}, where it began: on {self.platform} it would give other results"
        return None
