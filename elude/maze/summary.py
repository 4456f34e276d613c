"""The numbers that sum up a maze run."""

import math
from collections.abc import Sequence

import numpy as np

from elude.core.charts import Measure
from elude.core.contracts import Json
from elude.core.metrics import Metrics
from elude.maze.maps.optimum import optimum_with_memory
from elude.maze.settings import MazeSettings

_OWN = {"final_moves", "optimum", "optimum_with_memory", "final_success", "late_moves", "late_gain", "maze", "warnings"}
_OWN |= {"near_optimum", "runs_to_optimum", "runs_to_optimum_p90"}
"""The rest of a summary is the learner's."""


def summarize(settings: MazeSettings, metrics: Metrics, summarized: Sequence[str]) -> Json:
    maze, windows, runs = settings.maze, settings.windows, len(metrics["iteration"])

    def mean(column: str, start: float, end: float = 1) -> float | None:
        first = min(round(start * runs), runs - 1)
        values = metrics[column][first : max(round(end * runs), first + 1)] if runs else ()
        return math.fsum(values) / len(values) if runs else None

    late, earlier = mean("moves", 1 - windows.late), mean("moves", windows.earlier_from, windows.earlier_to)
    summary: Json = {
        "final_moves": mean("moves", 1 - windows.final),
        "optimum": maze.optimum,
        "optimum_with_memory": optimum_with_memory(maze),
        "final_success": mean("success", 1 - windows.final),
        "late_moves": late,
        "late_gain": 1 - late / earlier if late and earlier else None,
    } | {column: mean(column, 1) for column in summarized}
    if runs and "near_optimum" in metrics:
        passed = metrics["near_optimum"]
        summary["near_optimum"] = float(passed[-1])
        for name, fraction in (("runs_to_optimum", 0.5), ("runs_to_optimum_p90", 0.9)):
            summary[name] = int(np.searchsorted(passed, fraction)) + 1 if passed[-1] >= fraction else None
    rows, columns = maze.grid.shape
    summary["maze"] = {
        "rows": rows,
        "columns": columns,
        "free_cells": len(maze.free),
        "percepts": len(maze.percepts),
        "obstacles_around": maze.obstacles_around,
    }
    summary["warnings"] = []
    if too_far := int(np.count_nonzero(maze.shortest > settings.max_moves)):
        summary["warnings"].append(
            f"{too_far:,} of {len(maze.free):,} free cells lie more than max_moves ({settings.max_moves:,}) from a "
            f"target, so runs from them always fail; the farthest needs {int(maze.shortest.max()):,} moves."
        )
    return summary


def measures(summary: Json) -> list[Measure]:
    final = summary["final_moves"]
    found = [
        Measure("final_moves", "final moves", final),
        Measure("moves_over_optimum", "final moves / shortest path", final and final / summary["optimum"]),
        Measure("final_success", "final success rate", summary["final_success"], "higher"),
        Measure("late_moves", "late moves", summary["late_moves"]),
        Measure("late_gain", "late gain", summary["late_gain"], "higher"),
        *(Measure(name, name, value) for name, value in summary.items() if name not in _OWN),
    ]
    if "runs_to_optimum" in summary:
        found.append(Measure("runs_to_optimum", "runs to near the optimum", summary["runs_to_optimum"] or math.inf))
    return found
