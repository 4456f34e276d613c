"""Running a spec in this process, with no server and no database."""

import logging
import secrets
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from elude.core.errors import InputError
from elude.core.evaluator import Evaluator, thread_count
from elude.core.stopping import tidying_before_death
from elude.results.bundles.container import BadBundle
from elude.results.files.disk import PathName
from elude.results.output import Output, drawn_seed, keep_drawn_seed
from elude.results.run import Result
from elude.results.saving import RunFiles
from elude.results.sweep import Outcome, SweepResult
from elude.running.earlier import saved_in, with_earlier_runs
from elude.running.pool import SweepWatcher, run_members
from elude.running.single import Progress, Watcher, drive
from elude.spec.identity import running
from elude.spec.model import Spec
from elude.spec.reading import Document, Source, read_document
from elude.spec.references import read_with_files
from elude.spec.schema import schema_here
from elude.spec.sweeps.overrides import overridden
from elude.spec.sweeps.plan import Sweep, parse

log = logging.getLogger(__name__)

Shard = tuple[int, int]
"""I and N, for every Nth member of a sweep from the Ith on, with I from 1 to N."""

SEED_OF_SHARDS = 1
"""For a spec with none. Shards in separate folders could not agree on a drawn one."""


class FailedMembersWarning(UserWarning):
    """Some runs of a sweep failed, so its table rests on fewer than were asked for."""


def load(source: Source, changes: Mapping[str, Any] | None = None) -> Document:
    """A spec from a YAML, JSON or TOML file, or from a dict, with `changes` by dotted path."""
    document = read_document(source)
    if changes:  # without its text, whose lines would point at values that no longer hold
        document = Document(overridden(document.data, changes), folder=document.folder)
    return read_with_files(document, schema_here)


def prepare(
    source: Source | Spec | Sweep,
    out: PathName | None = None,
    shard: Shard | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Spec | Sweep:
    """The validated run or sweep. Paths in a file are taken from that file's folder.

    A spec with no seed gets the one that it had in `out` before, so that it carries on there.
    """
    if isinstance(source, Spec | Sweep):
        return source
    document = load(source, changes)
    earlier = None if out is None else drawn_seed(out)
    drawn = earlier if earlier is not None else SEED_OF_SHARDS if shard else secrets.randbelow(2**31)
    with document.naming_lines():
        plan = parse(with_earlier_runs(document.data, saved_in(document.folder)), drawn)
    if out is not None and earlier is None and document.data.get("seed") is None and plan.to_dict()["seed"] == drawn:
        keep_drawn_seed(out, drawn)
    return plan


def run(
    spec: Source | Spec | Sweep,
    *,
    threads: int | None = None,
    out: PathName | None = None,
    watch: Any = None,
    shard: Shard | None = None,
    afresh: bool = False,
) -> Any:
    """Runs a spec to its end and returns a `Result`, or a `SweepResult` if the spec has a `sweep` block.

    It uses all cores unless `threads` says otherwise. Given a folder `out`, it saves there as it goes, and computes
    only what is missing there, or everything if `afresh`. With `shard=(i, n)` it runs every nth member of a sweep, from
    the ith on. `watch` is called about ten times a second: see `run_one` and `run_sweep`.
    """
    plan = prepare(spec, out, shard)
    check_shard(plan, shard)
    if isinstance(plan, Sweep):
        # Debuggers need a way to stay in this process.
        return run_sweep(plan, threads, out, watch, threads != 1, shard, afresh)
    return run_one(plan, threads, out, watch, afresh)


def check_shard(plan: Spec | Sweep, shard: Shard | None) -> None:
    if shard and not isinstance(plan, Sweep):
        raise InputError("only a sweep has shards; add a block such as 'sweep: {seeds: 30}'")
    if shard and not 1 <= shard[0] <= shard[1]:
        raise InputError(f"shard {shard[0]}/{shard[1]} does not exist: in I/N, I counts from 1 to N")


def run_one(
    spec: Spec,
    threads: int | None = None,
    out: PathName | None = None,
    watch: Watcher | None = None,
    afresh: bool = False,
) -> Result:
    """`watch` gets the experiment and its newest block."""
    evaluator = Evaluator(thread_count(threads))
    with running([spec]) as (sources,):
        if out is None:
            return drive(spec, evaluator, watch, Progress(spec, sources))
        with Output(out) as output:
            files = output.files_of_run(spec, sources)
            if afresh:
                files.set_aside()
            if result := _reused(files, spec):
                log.info("It had finished in %s already.", out)
            else:
                progress = Progress(spec, sources, files, partial(output.list_run, files))
                if progress.earlier:
                    log.info("Carrying on after iteration %s.", f"{progress.earlier.iteration:,}")
                files.save(result := drive(spec, evaluator, watch, progress))
            with tidying_before_death():
                output.list_run(files, result)
            return result


def _reused(files: RunFiles, spec: Spec) -> Result | None:
    if saved := files.finished(spec.to_dict()):
        with suppress(BadBundle):
            return replace(saved.result(), spec=spec)
        files.set_aside()
    return None


def run_sweep(
    sweep: Sweep,
    threads: int | None = None,
    out: PathName | None = None,
    watch: SweepWatcher | None = None,
    children: bool = True,
    shard: Shard | None = None,
    afresh: bool = False,
) -> SweepResult:
    """`watch` gets the share of the work that is done and the number of runs that have ended."""
    cores, (first, step) = thread_count(threads), shard or (1, 1)
    specs = [Spec.stored(cell.stored(sweep.seeds[0])) for cell in sweep.cells]
    with tidying_before_death(), running(specs) as sources, Output(out) as output:
        members = dict([*output.begin_sweep(sweep, sources).items()][first - 1 :: step])
        outcomes = {}
        for (cell, seed), files in members.items() if output.kept else ():
            if afresh:
                files.set_aside()
            elif saved := files.finished(sweep.cells[cell].stored(seed)):
                outcomes[cell, seed] = Outcome.of(saved, cell, files.name)
        if outcomes:
            log.info("%s of %s runs had finished in %s already.", f"{len(outcomes):,}", f"{len(members):,}", out)
        run_members(sweep, members, outcomes, cores, children, watch)
        result = output.end_sweep(sweep, outcomes)
    if failed := [outcomes[place] for place in members if outcomes[place].error]:
        message = f"{len(failed):,} of {len(members):,} runs failed; the first, {failed[0].id}: {failed[0].error}"
        warnings.warn(message, FailedMembersWarning, stacklevel=3)
    return result
