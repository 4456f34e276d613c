"""`elude calibrate`: normalisers for a changed world."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elude.core.errors import InputError
from elude_cli.run import Threads
from elude_cli.terminal import print_json, print_table, progress_bar

if TYPE_CHECKING:
    from elude.world.settings import WorldRules

app = typer.Typer()


@app.command(rich_help_panel="On this machine")
def calibrate(
    spec: Annotated[Path | None, typer.Argument(help="A spec of a world; the paper's world by default.")] = None,
    phase: Annotated[int | None, typer.Option(min=1, help="Calibrate the world as this listed phase starts.")] = None,
    tasks: Annotated[str | None, typer.Option(help="Such as grazing,hunting; all four by default.")] = None,
    iterations: Annotated[int, typer.Option(min=10, help="How long to train on each task.")] = 300,
    seed: Annotated[int, typer.Option(min=0, help="Equal seeds give equal results.")] = 0,
    threads: Threads = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Train on each raw count, as the paper did, and print normalisers to paste into the spec."""
    from elude.world import calibration
    from elude.world.tasks import TASKS, read_tasks

    world, chosen = _world_of(spec, phase), read_tasks(tasks or TASKS)
    with progress_bar("calibrating") as show:
        found = calibration.calibrate(
            world,
            chosen,
            iterations=iterations,
            seed=seed,
            threads=threads,
            watch=lambda task, done: show(chosen.index(task) * iterations + done, len(chosen) * iterations, task),
        )
    if as_json:
        print_json(asdict(found))
        return
    # All but the last line are comments, so that the whole output is YAML.
    print(f"# The best trained strategy in {calibration.WORLDS} worlds, and the mean of random strategies:")
    print_table(["#", *found.table[0]], (["#", *row.values()] for row in found.table))
    for warning in found.warnings:
        print(f"# {warning}")
    place = f"the `world` block of phase {phase}" if phase else "the `problem` block"
    pairs = ", ".join(f"{name}: {value:.12g}" for name, value in found.normalisers.items())
    print(f"# Paste this into {place}:\nnormalisers: {{{pairs}}}")


def _world_of(path: Path | None, phase: int | None) -> "WorldRules":
    from elude.running.local import load
    from elude.spec.model import Spec
    from elude.world.problem import WorldSettings

    settings = WorldSettings()
    if path:
        document = load(path)
        with document.naming_lines():
            problem = Spec.parse({"problem": document.data.get("problem")}).problem
        if not isinstance(problem.settings, WorldSettings):
            raise InputError(f"only a 'world' problem has normalisers, and this one is '{problem.kind}'")
        settings = problem.settings
    if phase is None:
        return settings
    if phase > len(settings.phases):
        raise InputError(f"--phase {phase} is too high: the spec lists {len(settings.phases)}")
    return settings.phases[phase - 1].first_world(settings)
