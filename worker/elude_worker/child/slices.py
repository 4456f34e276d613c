"""One slice of one run: restore, advance and commit until it is another run's turn."""

import logging
from collections.abc import Callable

from sqlalchemy import Connection

from elude.core.checkpointing import CheckpointSchedule
from elude.core.contracts import Block, Experiment, Json
from elude.core.driving import working_time
from elude.core.errors import EludeError
from elude.core.metrics import as_columns, digest_of
from elude.core.sources.values import UNKNOWN
from elude.core.state import State, pack
from elude.plugins import guarded_experiment
from elude.results.run import Result
from elude.spec.identity import identity_key, sources_here
from elude_store.database import in_one_line, is_outage
from elude_store.records import StoredRun
from elude_store.runs import Run
from elude_store.scheduling import leases, progress, reuse
from elude_worker.child.sharing import Sharing

log = logging.getLogger(__name__)

Threads = Callable[[bool], int]
"""Takes whether the slice has committed anything yet."""
ClaimNext = Callable[[Connection], Run | None]
"""Ends the transaction that stores a short run, which saves the next run one of its own."""

SECONDS_BETWEEN_COMMITS = 0.15
SECONDS_FOR_SLOW_RUNS = 0.3
"""They have few points to show, and their helpers stand idle during a commit."""


def run_slice(
    run: StoredRun, lease: leases.Lease, sharing: Sharing, threads: Threads, claim_next: ClaimNext
) -> Run | None:
    """Advances a run that was just claimed until `threads` gives 0, and leaves it finished, failed or waiting."""
    try:
        run.require_same_versions("carried on")
        origin = _origin(run)
        if _reused(run, lease, origin):
            return None
        with guarded_experiment(run.spec) as experiment:
            if run.sources:  # its child has loaded them by now, perhaps after an edit
                run.require_same_versions("carried on")
            if run.row.iteration and run.state:
                experiment.restore(run.state)
            return _advance(run, lease, origin, experiment, sharing, threads, claim_next)
    except leases.LeaseLost:
        raise
    except Exception as error:
        if is_outage(error):
            log.warning("run %s goes back to its last checkpoint: %s", lease.run_id, in_one_line(error))
            raise
        explained = isinstance(error, EludeError)
        with run.database.write() as connection:
            leases.fail(connection, lease, str(error) if explained else f"{type(error).__name__}: {error}")
        log.error("run %s failed: %s", lease.run_id, error, exc_info=not explained)
        return None


def _origin(run: StoredRun) -> Json:
    """A run that began elsewhere, or on code that cannot be hashed, gets no identity, and so is never reused."""
    if run.row.iteration and not run.row.identity:
        return {"identity": None, "sources": run.sources}
    (sources,) = sources_here([run.spec])
    known = not any(source.startswith(UNKNOWN) for source in sources.values())
    return {"identity": identity_key(run.row.spec, run.versions, sources) if known else None, "sources": sources}


def _reused(run: StoredRun, lease: leases.Lease, origin: Json) -> bool:
    if run.row.iteration or run.row.afresh or not origin["identity"]:
        return False
    with run.database.read() as connection:
        if not reuse.is_possible(connection, origin["identity"], run.row.seed):
            return False
    with run.database.write(durable=False) as connection:
        if copied := reuse.copy(connection, lease, origin, run.row.seed):
            log.info("run %s reuses the results of an equal run", lease.run_id)
    return copied


def _advance(
    run: StoredRun,
    lease: leases.Lease,
    origin: Json,
    experiment: Experiment,
    sharing: Sharing,
    threads: Threads,
    claim_next: ClaimNext,
) -> Run | None:
    schedule = CheckpointSchedule(SECONDS_BETWEEN_COMMITS, len(run.checkpoint or b"") if run.row.iteration else 0)
    pace, outcome, following = 0.0, None, None
    while not experiment.finished and (count := threads(experiment.iteration > run.row.iteration)):
        start, seconds = working_time(), max(schedule.seconds, min(10 * pace, SECONDS_FOR_SLOW_RUNS))
        block = experiment.advance(sharing.evaluator(count, pace), seconds)
        spent = working_time() - start
        pace = spent / len(block.rows)
        with schedule.saving():
            state = experiment.save()
            if experiment.finished and block.first == 1:
                outcome = _outcome(_whole(run, experiment, block, state))
            schedule.size = len(checkpoint := pack(state))
            description = run.description_to_store() if block.first == 1 and not outcome else None
            with run.database.write(durable=False) as connection:
                progress.commit(connection, lease, experiment, block, checkpoint, spent, outcome, description, origin)
                following = claim_next(connection) if outcome else None

    if not experiment.finished:
        with run.database.write(durable=False) as connection:
            leases.release(connection, lease)
        return None
    if not outcome:
        stored = StoredRun.get(run.database, lease.run_id)
        stored.spec, stored.status = run.spec, "finished"
        outcome = _outcome(stored)
        with run.database.write(durable=False) as connection:
            progress.finish(connection, lease, len(experiment.columns), outcome)
    log.info("run %s finished after %d iterations", lease.run_id, experiment.iteration)
    return following


def _whole(run: StoredRun, experiment: Experiment, block: Block, state: State) -> Result:
    """A run that fits in one block needs no reading back, and is stored and finished in one transaction."""
    return Result(run.spec, as_columns(experiment.columns, [block.rows]), block.events, block.strategies, state)


def _outcome(run: Result | StoredRun) -> Json:
    return {"summary": run.summary, "digest": digest_of(run.metrics), "description": run.description_to_store()}
