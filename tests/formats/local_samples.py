"""Folders from `--out`, and their bundles, as each format was first written. Never write one again.

When they get a new format, add a folder beside the others with `python -m tests.formats.local_samples NAME`.
"""

import hashlib
import json
import sys
import warnings
from pathlib import Path

import elude
from elude.plugins import load_files

HERE = Path(__file__).parent
PLUGIN = HERE / "drift.py"
PHASES = [{"tasks": ["grazing"], "iterations": 10}, {"tasks": ["hunting"], "iterations": 10}]
SWARM = {"kind": "elude", "particles": 4, "sub_swarms": 2, "archive": {"store_every": 7, "threshold": 0.1}}
WORLD = {"seed": 1, "problem": {"kind": "world", "steps": 20, "phases": PHASES}, "learner": SWARM}
DRIFT = {"seed": 1, "problem": {"kind": "drift"}, "learner": {"kind": "pso", "particles": 4, "sub_swarms": 1}}
CARTPOLE = {"kind": "gym", "env": "CartPole-v1", "steps": 20, "phases": [{"iterations": 10}]}
SPECS = {
    "run": WORLD | {"name": "Élan, 放牧"},
    "sweep": WORLD | {"sweep": {"grid": {"learner.restart_every": [3, 6]}, "seeds": 2}},
    "maze": {"seed": 3, "problem": {"kind": "maze", "blocks": 4, "runs": 12}},
    "gym": DRIFT | {"problem": CARTPOLE},
    "plugin-run": DRIFT,
    "plugin-sweep": DRIFT | {"sweep": {"grid": {"problem.speed": [0.1, -1, 0.2]}, "seeds": 2}},
}


def _hash(content):
    text = json.dumps(content, sort_keys=True, default=lambda array: array.tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def describe(result):
    """What a user would miss if it were lost or misread."""
    if isinstance(result, elude.SweepResult):
        return {
            "members": [[each.cell, each.seed, each.status, each.digest, bool(each.error)] for each in result.members],
            "cells": [[row["label"], row["n"]] for row in result.table],
            "runs": [describe(run) for run in result.runs],
        }
    parts = {"events": result.events, "strategies": dict(result.strategies), "state": result.state}
    facts = {"name": result.spec.name, "seed": result.spec.seed, "status": result.status, "digest": result.digest}
    return facts | {name: _hash(part) for name, part in parts.items()}


def write(folder):
    load_files([PLUGIN])
    warnings.simplefilter("ignore")  # two members fail on purpose
    results = {name: elude.run(spec, threads=1, out=folder / name) for name, spec in SPECS.items()}
    for name in ("gym", "plugin-run", "plugin-sweep"):
        results[name].export(folder / f"{name}.zip")
    expected = {name: describe(result) for name, result in results.items()}
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    write(HERE / sys.argv[1] / "local")
