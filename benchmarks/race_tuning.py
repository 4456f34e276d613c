"""Tunes the constants of `race` by simultaneous perturbation, from those that it has: `race_tuning.py CPU_SECONDS`.

Each step compares two opposite perturbations on one landscape. Seeds up to 1000 are kept for reporting.
"""

import sys
import time

import numpy as np

import elude
from elude.learners.race.learner import Race
from elude.learners.race.tuning import Tuning

PERTURBATION, RATE, LARGEST_DIFFERENCE = 0.22, 0.025, 0.7
CHANCES = {"F3": 0.8, "F4": 0.6, "F5": 0.6, "F6": 1.5, "F7": 2.5, "F8": 3, "F12": 1.3, "cones": 0.5}
"""Against 1 for the others. Short runs are drawn more often."""
PROBLEMS = {f"F{n}": {"kind": "gmpb", "instance": f"F{n}"} for n in range(1, 13)} | {"cones": {"kind": "moving-peaks"}}
HIGHEST = {"slope_rate": 1, "spread_rate": 1, "reversion": 0.6, "upkeep": 0.9, "upkeep_cut": 1}
TUNED = [name for name in Tuning._fields if name != "first_shift"]  # which would learn the benchmark's own shift


def tuning_at(offsets: np.ndarray) -> Tuning:
    values = Tuning()._asdict()
    for name, offset in zip(TUNED, offsets, strict=True):
        moved = values[name] + offset / 2 if name.endswith("_power") else values[name] * np.exp(offset)
        values[name] = float(min(moved, HIGHEST.get(name, np.inf)))
    return Tuning(**values)


def offline_error(problem: str, seed: int, offsets: np.ndarray) -> float:
    Race.tuning, learner = tuning_at(offsets), {"kind": "race", "informed": True, "evaluations_per_iteration": 5000}
    return elude.run({"seed": seed, "problem": PROBLEMS[problem], "learner": learner}).summary["offline_error"]


def tune(seconds: float) -> Tuning:
    rng, chances = np.random.default_rng(), np.array([CHANCES.get(name, 1) for name in PROBLEMS])
    offsets, average, usual, steps = np.zeros(len(TUNED)), np.zeros(len(TUNED)), {}, 0
    while time.process_time() < seconds:
        problem, seed = str(rng.choice(list(PROBLEMS), p=chances / chances.sum())), int(rng.integers(2000, 10**6))
        signs, steps = rng.choice([-1.0, 1.0], len(TUNED)), steps + 1
        up, down = (offline_error(problem, seed, offsets + side * PERTURBATION * signs) for side in (1, -1))
        usual[problem] = 0.96 * usual.get(problem, (up + down) / 2) + 0.04 * (up + down) / 2
        offsets -= RATE * np.clip((up - down) / usual[problem], -LARGEST_DIFFERENCE, LARGEST_DIFFERENCE) * signs
        average += (offsets - average) * 3 / (steps + 3)
    return tuning_at(average)


if __name__ == "__main__":
    for field, value in tune(float(sys.argv[1]))._asdict().items():
        print(f"{field}: float = {value:.2g}")
