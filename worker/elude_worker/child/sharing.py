"""Choosing who evaluates a run's particles: this slot's threads, or helpers in other slots too."""

import logging
from collections import Counter
from functools import cached_property

from elude.core.evaluator import Evaluator, Scorer
from elude.core.search.problem import Problem
from elude_store.records import StoredRun
from elude_store.scheduling import leases, workers
from elude_worker.child.context import SlotContext
from elude_worker.fan_out.chunks import Line
from elude_worker.fan_out.leading import FanOut
from elude_worker.fan_out.payoff import WORTH_SHARING_SECONDS

log = logging.getLogger(__name__)


class Sharing:
    """Lasts for one slice."""

    def __init__(self, slot: SlotContext, run: StoredRun, lease: leases.Lease) -> None:
        self._slot, self._run, self._lease = slot, run, lease
        self._local = Evaluator(1)
        self._fan_out: FanOut | None = None
        self._logged = False

    def evaluator(self, threads: int, seconds_per_iteration: float) -> Evaluator:
        """Cheap generations get a plain `Evaluator`, which a plug-in's process can use without asking this one."""
        costly = seconds_per_iteration >= WORTH_SHARING_SECONDS or (self._fan_out and self._fan_out.payoff.costly)
        chosen = self._fanned() if self._mode == "on" or (self._mode == "auto" and costly) else self._local
        chosen.threads = threads
        return chosen

    @cached_property
    def _mode(self) -> str:
        spec = self._run.spec
        return spec.fan_out if self._slot.config.broker_url and isinstance(spec.problem, Problem) else "off"

    def _fanned(self) -> FanOut:
        if not self._fan_out:
            line = Line(self._slot.redis, self._lease.run_id, self._lease.fence)
            self._fan_out = FanOut(line, self._invite, self._slot.config.slice_seconds, forced=self._mode == "on")
        return self._fan_out

    def _invite(self, round_number: int, most: int, problem: Scorer) -> int:
        """Sends a subtask for each slot that holds no run, up to `most`, and says how many. Whole runs come first."""
        slot = self._slot
        with slot.database.read() as connection:
            busy = Counter(leases.worker_of(run.worker) for run in leases.held(connection))
            able = [w for w in workers.live(connection) if not workers.abilities_of(w).objection(self._run.row)]
        idle = {worker.name: worker.slots - busy[worker.name] for worker in able if worker.slots > busy[worker.name]}
        threads_do_as_well = problem.releases_gil and idle.keys() == {slot.setup.worker}
        if not idle or slot.outlook()[0] or (threads_do_as_well and self._mode == "auto"):
            return 0
        count = min(most, sum(idle.values()))
        for _ in range(count):
            slot.tell("invitation", self._lease.run_id, self._lease.fence, round_number)
        if not self._logged:
            log.info("run %s asks %d idle slot(s) to help", self._lease.run_id, count)
            self._logged = True
        return count

    def close(self) -> None:
        if self._fan_out:
            self._fan_out.dismiss()
