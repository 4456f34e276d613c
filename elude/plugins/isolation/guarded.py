"""An experiment that lives in a child process."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from elude.core import state
from elude.core.blame import PluginError
from elude.core.contracts import Block, Experiment
from elude.core.errors import InputError
from elude.core.evaluator import Evaluator, Scorer
from elude.plugins.isolation import hosted
from elude.plugins.isolation.children import pool
from elude.plugins.isolation.limits import LOADING_SECONDS, generation_seconds
from elude.plugins.isolation.warming import warm_up
from elude.spec.identity import sources_here
from elude.spec.model import Spec

T = TypeVar("T")


class GuardedExperiment(Experiment):
    """Raises `PluginError` for whatever goes wrong in the child. `close` frees the child for the next experiment."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        kinds = {"problem": spec.problem.kind, "learner": spec.learner.kind}
        self._child = pool.take("learner '{learner}' on problem '{problem}'".format(**kinds), kinds)
        data = spec.to_dict()
        self._child.call(warm_up, data["problem"], spec.learner.kind, limit=LOADING_SECONDS + generation_seconds())
        self.columns, progress = self._call(hosted.begin, data, *sources_here([spec]))
        self._note(progress)

    @property
    def iterations(self) -> int:
        return self._iterations

    @property
    def finished(self) -> bool:
        return self._finished

    def advance(self, evaluator: Evaluator, seconds: float) -> Block:
        relayed = type(evaluator).evaluate is not Evaluator.evaluate
        block, progress = self._call(
            hosted.advance,
            *(seconds, evaluator.threads, relayed),
            extra=min(seconds, 1e6),
            answer=lambda batch: evaluator.evaluate(cast(Scorer, self.spec.problem), batch),
        )
        self._note(progress)
        return block

    def save(self) -> state.State:
        return state.unpack(self._call(hosted.save))

    def restore(self, state: state.State) -> None:
        self._note(self._call(hosted.restore, state))

    def close(self) -> None:
        pool.give_back(self._child)
        del self._child

    def _call(self, work: Callable[..., T], *arguments: Any, **options: Any) -> T:
        try:
            return self._child.call(work, *arguments, limit=generation_seconds(), **options)
        except InputError as error:
            raise PluginError(str(error)) from None

    def _note(self, progress: hosted.Progress) -> None:
        self.iteration, self._iterations, self._finished = progress
