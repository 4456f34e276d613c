"""Runs a paper's shipped specs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from elude.core.contracts import Json
from elude.core.errors import EludeError
from elude.results.sweep import SweepResult
from elude.running.local import load, prepare, run_sweep
from elude.spec.sweeps.changes import Change, changed
from elude.spec.sweeps.plan import Sweep

SPECS = Path(__file__).parent / "specs"

Changes = Mapping[str, Any]
"""New values by dotted path, as in a sweep's variant."""
LabWatcher = Callable[[str, float], None]
"""Takes an experiment's name and the share of it that is done."""


@dataclass
class Lab:
    paper: str
    quick: bool = False
    seeds: int | None = None
    """If given, it replaces the number of seeds of every spec that states one."""
    threads: int | None = None
    watch: LabWatcher | None = None
    specs: dict[str, Json] = field(default_factory=dict)
    """Every spec as it was run, by name."""

    def plan(self, name: str, changes: Changes | None = None, quick: Changes | None = None) -> Sweep:
        """The sweep in `specs/<paper>/<name>.yaml`, with `changes`, and in a quick reproduction those in `quick`."""
        data = load(SPECS / self.paper / f"{name}.yaml").data
        wanted = {**(changes or {}), **(quick if quick and self.quick else {})}
        if self.seeds and "seeds" in data["sweep"]:
            wanted["sweep.seeds"] = self.seeds
        sweep = prepare(changed(data, [Change(path, value, path) for path, value in wanted.items()]))
        assert isinstance(sweep, Sweep)
        return sweep

    def run(self, name: str, changes: Changes | None = None, quick: Changes | None = None) -> SweepResult:
        sweep, watch = self.plan(name, changes, quick), self.watch
        result = run_sweep(sweep, self.threads, watch=watch and (lambda done, _: watch(sweep.name, done)))
        if error := next((member.error for member in result.members if member.error), None):
            raise EludeError(f"a run of the experiment '{sweep.name}' failed: {error}")
        self.specs[name] = sweep.to_dict()
        return result
