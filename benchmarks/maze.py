"""The classifier animat beside plain Python, on all cores, and on a large maze."""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import elude
from benchmarks.baselines import maze_plain
from benchmarks.timing import print_table, side_by_side
from elude.core.parallel.cores import usable_cores
from elude.core.state import pack
from elude.maze.maps.reading import write_grid

PAPER_CASES = [level + adaptiveness for level in "123" for adaptiveness in "xyz"] + ["fuzzy"]
PLAIN_BLOCKS = 8
"""Plain Python would need minutes for all 1000, so its time per move is scaled up to the same number of moves."""
OTHER_TERRAIN = {"terrain": {"size": 30, "density": 0.2, "targets": 3, "seed": 5}}
LARGE_TERRAIN = {"terrain": {"size": 198, "density": 0.4, "targets": 20}}
"""200 x 200 with its wall, and dense enough to give `td` nearly all of the 20,735 keys that any maze can."""


def run(case, problem, threads=1):
    return elude.run({"seed": 1, "problem": {"kind": "maze", **problem}, "learner": {"case": case}}, threads=threads)


def moves_of(result):
    return result.metrics["moves"].sum() * result.spec.problem.settings.blocks


def beside_plain_python(case, problem):
    """The moves of a whole experiment, and the CPU seconds that elude and plain Python need for them."""
    result = run(case, problem)
    plain = partial(maze_plain.play, write_grid(result.spec.problem.settings.maze.grid), case, PLAIN_BLOCKS)
    seconds = side_by_side({"elude": partial(run, case, problem), "plain": plain}, 3, time.process_time)
    moves, plain_moves = moves_of(result), sum(each[0] for block in plain() for each in block)
    return moves, seconds["elude"], seconds["plain"] * moves / plain_moves


def one_core():
    timings = {case: beside_plain_python(case, {}) for case in PAPER_CASES}
    timings["**all ten**"] = tuple(map(sum, zip(*timings.values(), strict=True)))
    timings["td"] = beside_plain_python("td", {})
    timings["3z, random 30 x 30"] = beside_plain_python("3z", OTHER_TERRAIN)
    print_table(
        ["case", "million moves", "elude, s", "ns per move", "plain Python, ns per move", "ratio"],
        [
            (name, moves / 1e6, ours, 1e9 * ours / moves, 1e9 * plain / moves, round(plain / ours))
            for name, (moves, ours, plain) in timings.items()
        ],
    )


def all_cores():
    def digests(threads):
        return [run(case, {}, threads).digest for case in PAPER_CASES]

    counts = sorted({1, usable_cores()})
    seconds = side_by_side({threads: partial(digests, threads) for threads in counts}, 3)
    print_table(
        ["threads", "all ten, s", "speed-up", "same digests"],
        [(count, seconds[count], seconds[1] / seconds[count], digests(count) == digests(1)) for count in counts],
    )


def large_maze(case):
    run(case, {"blocks": 1, "runs": 1})
    start = time.process_time()
    result = run(case, LARGE_TERRAIN)
    seconds, checkpoint = time.process_time() - start, len(pack(result.state))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return case, seconds, 1e9 * seconds / moves_of(result), checkpoint / 1e6, peak / 1e6


def main():
    one_core()
    all_cores()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh_processes:
        rows = list(fresh_processes.map(large_maze, ["1x", "3z", "fuzzy", "td"]))
    print_table(["case on 200 x 200", "CPU s", "ns per move", "checkpoint, MB", "peak memory, MB"], rows)


if __name__ == "__main__":
    main()
