"""A learner on the CEC competitions' twelve GMPB instances, beside the published results."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean, stdev
from typing import Any, NamedTuple

from elude import kinds
from elude.core.errors import EludeError
from elude.figures.latex import bold, table_float
from elude.figures.latex_text import PREAMBLE, escaped, stacked
from elude.figures.report import Report
from elude.results.files.disk import PathName, made_folder, write_files
from elude.running.local import prepare, run_sweep
from elude.running.pool import SweepWatcher
from elude.spec import yaml_text
from elude.spec.sweeps.plan import Sweep
from elude.statistics.measures import Measures

RUNS = 31
PAGE_NAME, TABLE_NAME, RESULTS_NAME = "report.html", "table.tex", "results"
SOURCE = (
    "The published figures are those of the CEC 2025 entries, as tabulated by a third party in "
    "github.com/matejmoravec/EDOLAB-MATLAB. They were made on other draws from the same distribution of landscapes, "
    "by learners that were told of each change."
)


class Estimate(NamedTuple):
    mean: float
    standard_error: float | None = None

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.standard_error is None else f" ({self.standard_error:.3f})")


ENTRIES = ("GI-AMPPSO", "SPSO_AP+AD", "Best entry")
PUBLISHED = {
    "F1": (Estimate(1.102, 0.044), Estimate(1.453, 0.084), Estimate(1.102)),
    "F2": (Estimate(1.274, 0.046), Estimate(1.402, 0.067), Estimate(1.274)),
    "F3": (Estimate(1.769, 0.044), Estimate(1.809, 0.056), Estimate(1.769)),
    "F4": (Estimate(1.962, 0.026), Estimate(2.068, 0.041), Estimate(1.962)),
    "F5": (Estimate(2.167, 0.020), Estimate(2.165, 0.032), Estimate(2.165)),
    "F6": (Estimate(2.022, 0.059), Estimate(1.850, 0.090), Estimate(1.850)),
    "F7": (Estimate(3.718, 0.112), Estimate(3.355, 0.133), Estimate(3.355)),
    "F8": (Estimate(6.285, 0.180), Estimate(5.612, 0.239), Estimate(5.612)),
    "F9": (Estimate(4.183, 0.150), Estimate(6.274, 0.229), Estimate(4.183)),
    "F10": (Estimate(16.376, 0.479), Estimate(28.685, 0.703), Estimate(16.376)),
    "F11": (Estimate(2.187, 0.058), Estimate(2.140, 0.080), Estimate(2.140)),
    "F12": (Estimate(5.097, 0.087), Estimate(4.151, 0.086), Estimate(4.093)),
}
"""Offline errors, in the order of `ENTRIES`."""


@dataclass(frozen=True)
class Standings:
    """A learner's offline errors by instance."""

    learner: str
    runs: int
    errors: Mapping[str, Estimate]

    @property
    def ratios(self) -> dict[str, float]:
        return {instance: error.mean / PUBLISHED[instance][-1].mean for instance, error in self.errors.items()}

    @property
    def caption(self) -> str:
        return (
            f"Offline error on GMPB (lower is better): mean (standard error), of {self.runs} runs for {self.learner}. "
            "The ratio is to the best entry."
        )

    @property
    def rows(self) -> list[list[str]]:
        """The header, the instances and the geometric mean."""
        ratios = self.ratios
        return [
            ["Instance", *ENTRIES, self.learner, "Ratio"],
            *(
                [name, *map(str, (*PUBLISHED[name], error)), f"{ratios[name]:.2f}"]
                for name, error in self.errors.items()
            ),
            ["Geometric mean", *[""] * (len(ENTRIES) + 1), f"{geometric_mean(ratios.values()):.2f}"],
        ]

    def latex(self) -> str:
        header, *body, footer = ([escaped(cell) for cell in row] for row in self.rows)
        header[-2] = stacked(self.learner, 16, "c")
        for row, (instance, error) in zip(body, self.errors.items(), strict=True):
            means = [estimate.mean for estimate in (*PUBLISHED[instance], error)]
            row[1:-1] = [bold(cell, mean == min(means)) for cell, mean in zip(row[1:-1], means, strict=True)]
        caption = escaped(f"{self.caption} The least is in bold. {SOURCE}")
        return "\n".join([PREAMBLE, *table_float(caption, [[header], body, [footer]])]) + "\n"


def compete(
    learner: str,
    out: PathName,
    *,
    settings: Mapping[str, Any] | None = None,
    instances: Sequence[str] = tuple(PUBLISHED),
    runs: int = RUNS,
    threads: int | None = None,
    watch: SweepWatcher | None = None,
) -> Standings:
    """Runs what `out` does not hold yet, and writes the page and the table there. `settings` are the learner's."""
    given = dict(settings or {})
    allowed = {"informed": True} if "informed" in kinds.learners.get(learner).Settings.model_fields else {}
    name = ", ".join([learner, *(f"{key}={json.dumps(value)}" for key, value in given.items())])
    spec = {
        "name": f"{name} on GMPB",
        "seed": 1,
        "problem": {"kind": "gmpb"},
        "learner": allowed | given | {"kind": learner},
        "sweep": {"seeds": runs, "grid": {"problem.instance": list(instances)}},
    }
    sweep, folder = prepare(spec), made_folder(out)
    assert isinstance(sweep, Sweep)
    result = run_sweep(sweep, threads, folder / RESULTS_NAME, watch, children=threads != 1)
    if error := next((member.error for member in result.members if member.error), None):
        raise EludeError(f"a run failed, so there is no table: {error}")
    errors = {}
    for group in result.groups:
        values = [_offline_error(member.measures) for member in group.members]
        errors[str(group.settings["problem.instance"])] = Estimate(fmean(values), stdev(values) / math.sqrt(runs))
    standings = Standings(name, runs, errors)
    header, *rows = standings.rows
    page = Report(sweep.name).text(standings.caption).table(header, rows).text(SOURCE)
    texts = {PAGE_NAME: page.code(yaml_text.write(spec), "Spec").html(), TABLE_NAME: standings.latex()}
    write_files({folder / file: [text.encode()] for file, text in texts.items()})
    return standings


def _offline_error(measures: Measures) -> float:
    error = next(measure.value for measure in measures if measure.name == "offline_error")
    if error is None:
        raise EludeError("a run has no offline error, because the first point in an environment had no valid fitness")
    return error
