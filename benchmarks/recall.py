"""What `recall` costs beside ELUDE and the `cmaes` library or, given sweeps, how well it learns, detects and recalls.

python -m benchmarks.recall
python -m benchmarks.recall examples/recall/*.yaml
"""

import argparse
import os
import time
from collections.abc import Iterator
from functools import partial
from statistics import median

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # threads only slow the library down on matrices this small

import numpy as np

import elude
from benchmarks.timing import print_table, side_by_side
from elude.core.search.learner import Space
from elude.learners.recall.search import POPULATION, Search
from elude.results.run import Result
from elude.statistics.estimates import in_words

IN_TIME = 10
"""A detection counts as one of a change if it comes within so many iterations; any other is a false alarm."""
GENERATIONS = 100


def time_runs() -> None:
    sequence = (["grazing"], ["hunting"], ["grazing", "survival"], ["hunting"], ["grazing", "awareness"])
    rows = []
    for name, tasks in (("the paper's sequence", sequence), ("grazing, the cheapest task", [["grazing"]] * 5)):
        problem = {"kind": "world", "phases": [{"tasks": each, "iterations": 100} for each in tasks]}
        runs = {
            kind: partial(elude.run, {"seed": 1, "problem": problem, "learner": {"kind": kind}}, threads=1)
            for kind in ("recall", "elude")
        }
        seconds = side_by_side(runs, 3, time.process_time)
        rows.append([name, *seconds.values(), seconds["recall"] / seconds["elude"]])
    print_table(["500 iterations of", "recall, s", "ELUDE, s", "ratio"], rows)


def time_searches() -> None:
    from cmaes import CMA

    space, rng = Space(np.full(77, -5.0), np.full(77, 5.0), bounded=False), np.random.default_rng(0)

    def ours() -> None:
        search = Search.around(np.ones(77))
        for _ in range(GENERATIONS):
            search.update(space, -(search.sample(space, rng) ** 2).sum(axis=1), adapt_shape=True)

    def library() -> None:
        search = CMA(np.ones(77), 0.5, seed=0, population_size=POPULATION)
        for _ in range(GENERATIONS):
            candidates = np.array([search.ask() for _ in range(POPULATION)])
            search.tell(list(zip(candidates, (candidates**2).sum(axis=1), strict=True)))

    seconds = side_by_side({"recall's search": ours, "cmaes.CMA": library}, 3, time.thread_time)
    print_table(["77 dimensions", "ms a generation"], [[name, 1e3 * s / GENERATIONS] for name, s in seconds.items()])


def returns(run: Result) -> Iterator[tuple[float, float, float]]:
    """For each returning task: the level that it was left at, and the champion's and the held-out one soon after."""
    left = {}
    for phase in run.summary["phases"]:
        if phase["label"] in left:
            row = phase["first"] + IN_TIME - 2
            held_out = run.metrics["held_out"][row:]
            yield left[phase["label"]], run.metrics["champion"][row], held_out[np.isfinite(held_out)][0]
        left[phase["label"]] = phase["final"]


def describe_detection(label: str, runs: list[Result]) -> list[object]:
    delays, changes, alarms = [], 0, 0
    for run in runs:
        seen = np.array([event["iteration"] for event in run.events if event["kind"] == "change_detected"])
        alarms += len(seen)
        for span in run.spec.problem.spans[1:]:
            changes += 1
            delays += (seen[(seen >= span.first) & (seen < span.first + IN_TIME)][:1] - span.first + 1).tolist()
    left, champion, held_out = np.reshape([each for run in runs for each in returns(run)], (-1, 3)).T
    return [
        label,
        f"{len(delays)} of {changes}",
        f"{median(delays):g}, {max(delays)}" if delays else "",
        f"{alarms - len(delays)} in {sum(run.iteration for run in runs):,}",
        f"{(champion >= left - 0.05).sum()} of {len(left)}",
        f"{left.mean():.3f}, {held_out.mean():.3f}" if len(left) else "",
    ]


def report(path: str, threads: int | None) -> None:
    sweep = elude.run(path, threads=threads)
    print(f"## {path}\n")
    labels = [row["label"] for row in sweep.table]
    runs = [list(sweep.runs_of(label)) for label in labels]
    rows = []
    for row, cell in zip(sweep.table, runs, strict=True):
        regrets = [run.summary["regret"] for run in cell]
        by_task: dict[str, list[float]] = {}
        for phase in (phase for run in cell for phase in run.summary["phases"]):
            by_task.setdefault(phase["label"], []).append(phase["regret"])
        tasks = "; ".join(f"{task} {np.mean(values):.3f}" for task, values in sorted(by_task.items()))
        extremes = f"{min(regrets):.3f} to {max(regrets):.3f}"
        rows.append([row["label"], in_words(row["measures"]["regret"]), float(np.mean(regrets)), extremes, tasks])
    print_table(["learner", "regret", "mean", "range", "by task"], rows)
    print_table(
        ["one", "other", "p", "p, Holm"],
        [[labels[pair["a"]], labels[pair["b"]], pair["p"], pair["p_holm"]] for pair in sweep.comparisons],
    )
    print_table(
        ["learner", "changes seen", "delay: median, most", "false alarms", "returns recovered", "held out: left, back"],
        [describe_detection(*each) for each in zip(labels, runs, strict=True) if "champion" in each[1][0].metrics],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sweeps", nargs="*")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    for path in arguments.sweeps:
        report(path, arguments.threads)
    if not arguments.sweeps:
        time_runs()
        time_searches()


if __name__ == "__main__":
    main()
