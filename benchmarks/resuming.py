"""How soon a finished study is recognised in its folder, and what saving as it goes costs a run."""

import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import elude
from benchmarks.timing import print_table, side_by_side
from elude.core.parallel.cores import usable_cores
from tests.serving import run_cli

STUDY = {
    "seed": 1,
    "problem": {"kind": "moving-peaks", "environments": 4},
    "sweep": {"grid": {"learner.kind": ["mqso", "pso"], "problem.peaks": [1, 5, 10, 20, 50]}, "seeds": 100},
}
RUN = {"seed": 1, "problem": {"kind": "world", "phases": [{"tasks": "grazing", "iterations": 1000}]}}


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of processor time in all processes."""
    before = os.times()
    work()
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (spec := (folder := Path(name)) / "study.json").write_text(json.dumps(STUDY))
        elude.run(STUDY | {"sweep": STUDY["sweep"] | {"seeds": 2}})
        ways = {
            "recognised in Python": partial(elude.run, spec, out=folder / "out"),
            "recognised by the command": lambda: run_cli("run", spec, "--out", folder / "out").check_returncode(),
        }
        times = {"computed in Python": seconds(ways["recognised in Python"])}
        times |= {way: min(seconds(work) for _ in range(3)) for way, work in ways.items()}
        print(f"A study of 1,000 runs on {usable_cores()} cores, from the spec to the table.\n")
        print_table(("the study", "time (s)", "processor time (s)"), [(way, *each) for way, each in times.items()])

        run = partial(elude.run, RUN, threads=1, afresh=True)
        times = side_by_side({"no": run, "yes": partial(run, out=folder / "run")}, 3, time.process_time)
        print_table(("a world's run is saved as it goes", "processor time (s)"), times.items())


if __name__ == "__main__":
    main()
