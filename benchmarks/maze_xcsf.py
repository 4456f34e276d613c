"""Case `td` beside the xcsf package: trials and CPU time to come within 10% of the optimum.

    python -m benchmarks.maze_xcsf [MAP ...]

The standard mazes are not part of this project; name their files. Without any it uses two random terrains.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import elude
from benchmarks.peers import peer_python
from benchmarks.timing import print_table, side_by_side
from elude.maze.maps.reading import TARGET

PEER = Path(__file__).parent / "baselines" / "maze_xcsf_peer.py"
SEEDS, MOST_TRIALS, BLOCKS = 5, 1000, 1000
TERRAINS = {
    f"random {size} x {size}": {"terrain": {"size": size, "density": 0.3, "seed": seed}}
    for size, seed in ((6, 1), (7, 1))
}


def run_td(problem, **changes):
    spec = {"seed": 1, "problem": {"kind": "maze", "blocks": BLOCKS, **problem, **changes}, "learner": {"case": "td"}}
    return elude.run(spec, threads=1)


def run_xcsf(result):
    maze, summary = result.spec.problem.settings.maze, result.summary
    job = {
        "free": maze.free.tolist(),
        "targets": np.flatnonzero(maze.grid == TARGET).tolist(),
        "leads_to": maze.leads_to.tolist(),
        "seen": maze.seen.tolist(),
        "most_moves": 1.1 * (summary["optimum_with_memory"] or summary["optimum"]) * len(maze.free),
        "seeds": SEEDS,
        "most_trials": MOST_TRIALS,
        "probe_every": 10,
    }
    command = [peer_python("xcsf", "xcsf==1.5.0", "numpy"), PEER]
    lines = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True).stdout
    trials, seconds = zip(*(map(float, line.split()) for line in lines.splitlines()), strict=True)
    return statistics.median(trials), statistics.median(seconds)


def compare(name, problem):
    result = run_td(problem, runs=MOST_TRIALS)
    runs = result.summary["runs_to_optimum"] or MOST_TRIALS
    ours = side_by_side(
        {"one": lambda: run_td(problem, runs=runs, blocks=1), "all": lambda: run_td(problem, runs=runs)},
        clock=time.process_time,
    )
    trials, seconds = run_xcsf(result)
    counts = [f"{count:.0f}" if count < MOST_TRIALS else f"{MOST_TRIALS} or more" for count in (runs, trials)]
    return name, *counts, 1e3 * ours["one"], 1e3 * ours["all"] / BLOCKS, 1e3 * seconds, round(seconds / ours["one"])


def main(files=()):
    problems = {Path(file).stem: {"map_file": file} for file in files} or TERRAINS
    header = ["maze", "td trials", "xcsf trials", "td ms, alone", "td ms, one of 1000", "xcsf ms", "xcsf / td alone"]
    print_table(header, [compare(name, problem) for name, problem in problems.items()])


if __name__ == "__main__":
    main(sys.argv[1:])
