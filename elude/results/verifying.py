"""Running a result's spec again, to see whether the same numbers come out."""

from dataclasses import dataclass

import numpy as np

from elude.core.contracts import Columns
from elude.core.driving import advance, started
from elude.core.evaluator import Evaluator, thread_count
from elude.core.metrics import as_columns, digest_of
from elude.core.version import PLATFORM
from elude.spec.description import Run


@dataclass(frozen=True)
class Verification:
    """True if the digests match."""

    recorded: str
    rerun: str
    notes: list[str]
    """Where the two first differ, and whether the platform or a version does."""

    def __bool__(self) -> bool:
        return self.recorded == self.rerun


def verify(result: Run, platform: str | None, threads: int | None = None) -> Verification:
    """An unfinished run is checked as far as it got."""
    length, recorded = len(result.metrics["iteration"]), digest_of(result.metrics)
    whole, blocks = result.status == "finished", []
    with started(result.spec, evaluator := Evaluator(thread_count(threads))) as experiment:
        while not experiment.finished and (whole or experiment.iteration < length):
            blocks.append(advance(experiment, evaluator).rows)
    metrics = as_columns(experiment.columns, blocks)
    if not whole:
        metrics = {name: column[:length] for name, column in metrics.items()}

    rerun = digest_of(metrics)
    notes = [] if rerun == recorded else [_first_difference(result.metrics, metrics)]
    if not whole:
        notes.append(f"It is {result.status}, so only its first {length:,} iterations were checked.")
    notes += [f"A version differs: {difference}." for difference in result.version_differences()]
    if platform and platform != PLATFORM:
        notes.append(f"The platform differs: it was made on {platform}, this is {PLATFORM}.")
    return Verification(recorded, rerun, notes)


def _first_difference(recorded: Columns, rerun: Columns) -> str:
    if others := sorted(recorded.keys() ^ rerun.keys()):
        return f"Only one of the two has these metrics: {', '.join(others)}."
    lengths = [len(metrics["iteration"]) for metrics in (recorded, rerun)]
    firsts = []
    for name in recorded:
        was, now = recorded[name][: min(lengths)], rerun[name][: min(lengths)]
        firsts += [(row, name) for row in np.flatnonzero((was != now) & ~(np.isnan(was) & np.isnan(now)))[:1]]
    if not firsts:
        return f"It has {lengths[0]:,} iterations, and the rerun has {lengths[1]:,}."
    row, name = min(firsts)
    values = f"{float(recorded[name][row])!r} recorded, {float(rerun[name][row])!r} now"
    return f"They first differ at iteration {row + 1:,}, in {name}: {values}."
