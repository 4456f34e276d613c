"""One animat, played again from the start of its block by the code that scored it."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from elude.core.contracts import Json, Setup
from elude.core.errors import InputError, suggest
from elude.maze.learner import Animats, MazeLearner
from elude.maze.maps.reading import write_grid

OPTIONS = ("iteration", "last_run", "block")


def animat_after(spec: Setup, runs: int, block: int = 1) -> Animats:
    """The animat of a block, counted from 1, with what it knew after that many runs."""
    learner = cast(type[MazeLearner], spec.learner)
    animat = learner.animats(spec.learner_settings, spec.problem.settings, spec.seed, range(block - 1, block))
    if runs:
        animat.play(0, runs)
    return animat


def replay(spec: Setup, done: int, request: Mapping[str, str]) -> Json:
    """Of the animat `block`: the run `iteration`, or else the first and `last_run`, which is by default the latest."""
    if not done:
        raise InputError("there is nothing to replay until the first run is done")
    for name in request.keys() - set(OPTIONS):
        raise InputError(f"a maze's replay has no option {name[:50]!r}; {suggest(name, OPTIONS)}")
    settings = spec.problem.settings
    block = _number(request, "block", settings.blocks) or 1
    run = _number(request, "iteration", done)
    last = _number(request, "last_run", done) or done
    labels = {run: f"Run {run}"} if run else {last: "Last run"} | {1: "First run"}
    return {
        "type": "maze",
        "grid": write_grid(settings.maze.grid),
        "wrap": settings.wrap,
        "block": block,
        "blocks": settings.blocks,
        "runs": done,
        "episodes": [{"run": run, "label": labels[run]} | _episode(spec, run, block) for run in sorted(labels)],
    }


def _episode(spec: Setup, run: int, block: int) -> Json:
    maze = spec.problem.settings.maze
    places, captured = animat_after(spec, run - 1, block).trace(run - 1)
    cells, headings = np.divmod(places, 8)
    return {
        "path": np.stack(np.divmod(cells, maze.grid.shape[1]), axis=1).tolist(),
        "headings": headings.tolist(),
        "moves": len(places) - 1,
        "captured": captured,
        "shortest": int(maze.shortest[np.searchsorted(maze.free, cells[0])]),
    }


def _number(request: Mapping[str, str], name: str, most: int) -> int | None:
    if name not in request:
        return None
    text = str(request[name]).strip()
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise InputError(f"'{name}' must be a whole number from 1 to {most:,}, not {text[:50]!r}")
    return int(text)
