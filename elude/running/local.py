"""Running a spec in this process, with no server and no database."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from elude.core.evaluator import Evaluator, thread_count
from elude.results.files.disk import PathName
from elude.results.run import Result
from elude.results.saving import Output
from elude.results.sweep import SweepResult
from elude.running.earlier import saved_in, with_earlier_runs
from elude.running.pool import SweepWatcher, run_members
from elude.running.single import Watcher, drive
from elude.spec.model import Spec
from elude.spec.reading import Document, read_file, with_files_read
from elude.spec.sweeps.plan import Sweep, parse

Source = str | os.PathLike[str] | Mapping[str, Any]


class FailedMembersWarning(UserWarning):
    """Some runs of a sweep failed, so its table rests on fewer than were asked for."""


def load(source: Source) -> Document:
    """A spec from a YAML, JSON or TOML file, or from a dict."""
    if isinstance(source, Mapping):
        return Document(with_files_read(dict(source), Path()))
    return read_file(Path(source).expanduser())


def prepare(source: Source | Spec | Sweep) -> Spec | Sweep:
    """The validated run or sweep. Paths in a file are taken from that file's folder."""
    if isinstance(source, Spec | Sweep):
        return source
    document, folder = load(source), Path() if isinstance(source, Mapping) else Path(source).expanduser().parent
    with document.naming_lines():
        return parse(with_earlier_runs(document.data, saved_in(folder)))


def run(
    spec: Source | Spec | Sweep, *, threads: int | None = None, out: PathName | None = None, watch: Any = None
) -> Any:
    """Runs a spec to its end and returns a `Result`, or a `SweepResult` if the spec has a `sweep` block.

    It uses all cores unless `threads` says otherwise, and saves the results in the folder `out` if that is given.
    `watch` is called about ten times a second: see `run_one` and `run_sweep`.
    """
    plan = prepare(spec)
    if isinstance(plan, Sweep):
        # Debuggers need a way to stay in this process.
        return run_sweep(plan, threads, out, watch, children=threads != 1)
    return run_one(plan, threads, out, watch)


def run_one(
    spec: Spec, threads: int | None = None, out: PathName | None = None, watch: Watcher | None = None
) -> Result:
    """`watch` gets the experiment and its newest block."""
    evaluator = Evaluator(thread_count(threads))
    output = None if out is None else Output(out)
    result = drive(spec, evaluator, watch)
    if output:
        output.add_run(result)
    return result


def run_sweep(
    sweep: Sweep,
    threads: int | None = None,
    out: PathName | None = None,
    watch: SweepWatcher | None = None,
    children: bool = True,
) -> SweepResult:
    """`watch` gets the share of the work that is done and the number of runs that have ended."""
    cores = thread_count(threads)
    output = Output(out)
    result = output.add_sweep(sweep, run_members(sweep, output.path, cores, children, watch))
    if failed := [member for member in result.members if member.error]:
        message = f"{len(failed):,} of {sweep.size:,} runs failed; the first, {failed[0].id}: {failed[0].error}"
        warnings.warn(message, FailedMembersWarning, stacklevel=3)
    return result
