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

LENGTHS = (10, 1000)
"""Iterations of a run."""


def run_study(folder, iterations, seeds):
    problem = {"kind": "moving-peaks", "environments": 2, "change_every": 16 * iterations}
    grid = {"problem.peaks": list(range(1, 13)), "learner.inertia": [step / 10 for step in range(1, 11)]}
    elude.run({"seed": 1, "problem": problem, "learner": "pso", "sweep": {"grid": grid, "seeds": seeds}}, out=folder)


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


def prepared(folder, iterations, seeds):
    run_study(folder / "study", iterations, seeds)
    migrate(database := Database(f"sqlite:///{folder}/elude.db"))
    sweep_id = import_bundle(database, bundles_at(folder / "study")[0], "me", False).sweep
    return contenders(folder / "study", database, sweep_id)


def timing(work):
    seconds = side_by_side(work, rounds=3, clock=time.process_time)
    print_table(("31 seeds", "CPU time (ms)"), ((name, 1000 * each) for name, each in seconds.items()))


def memory(folder):
    rows = []
    for iterations in LENGTHS:
        work = prepared(folder / str(iterations), iterations, seeds=2)
        whole = [work[f"{place}: reading and analysis"] for place in ("folder", "SQLite")]
        side_by_side(dict(enumerate(whole)), rounds=1)  # imports and caches are not its memory
        rows.append((iterations, *map(peak_megabytes, whole)))
    print_table(("iterations of a run, on 2 seeds", "from a folder (MB)", "from SQLite (MB)"), rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        timing(prepared(Path(name), LENGTHS[0], seeds=31))
        memory(Path(name))


if __name__ == "__main__":
    main()
