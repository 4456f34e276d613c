"""The analysis of 12 instances x 10 learners x 31 seeds, beside reading their summaries, and its memory."""

import json
import tempfile
import time
import tracemalloc
from pathlib import Path

from sqlalchemy import select

import elude
from benchmarks.timing import print_table, side_by_side
from elude.results.loading import bundles_at
from elude.statistics.table import analyse
from elude_store import sweep_records, tables
from elude_store.database import Database
from elude_store.migrations import migrate
from elude_store.records import StoredRun
from elude_store.transfer.importing import import_bundle

LENGTHS = (10, 300)
"""Iterations of a run."""


def run_study(folder, iterations):
    problem = {"kind": "moving-peaks", "environments": 2, "change_every": 16 * iterations}
    grid = {"problem.peaks": list(range(1, 13)), "learner.inertia": [step / 10 for step in range(1, 11)]}
    elude.run({"seed": 1, "problem": problem, "learner": "pso", "sweep": {"grid": grid, "seeds": 31}}, out=folder)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def contenders(folder, database, sweep_id):
    groups = elude.load_result(folder).groups

    def stored_summaries():
        with database.read() as connection:
            return connection.scalars(select(tables.runs.c.summary)).all()

    def stored_runs():
        with database.read() as connection:
            return [StoredRun(database, row).summary for row in connection.execute(select(tables.runs))]

    def stored_analysis():
        sweep_records._measures_read.cache_clear()
        return sweep_records.StoredSweep.get(database, sweep_id).analysis()

    return {
        "analysis alone": lambda: analyse(groups),
        "folder: summaries, by elude's reader": lambda: [run.summary for run in bundles_at(folder)[0].runs()],
        "folder: summaries, by bare json": lambda: [
            json.loads(path.read_bytes())["summary"] for path in folder.glob("runs/*/run.json")
        ],
        "folder: reading and analysis": lambda: elude.load_result(folder).analysis(),
        "SQLite: summaries, by elude's reader": stored_runs,
        "SQLite: summaries, by a bare query": stored_summaries,
        "SQLite: reading and analysis": stored_analysis,
    }


def main() -> None:
    columns = []
    for iterations in LENGTHS:
        with tempfile.TemporaryDirectory() as name:
            run_study(folder := Path(name, "study"), iterations)
            migrate(database := Database(f"sqlite:///{name}/elude.db"))
            work = contenders(folder, database, import_bundle(database, bundles_at(folder)[0], "me", False).sweep)
            seconds = side_by_side(work, clock=time.process_time)
            columns += [[1000 * each for each in seconds.values()], list(map(peak_megabytes, work.values()))]
    header = [f"{iterations} iterations ({unit})" for iterations in LENGTHS for unit in ("ms", "MB")]
    print_table(("", *header), zip(work, *columns, strict=True))


if __name__ == "__main__":
    main()
