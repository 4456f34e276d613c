"""`elude run`: a spec or a sweep run here, with no server."""

import signal
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elude.core.errors import EludeError
from elude_cli.plugins import plugin_output_aside
from elude_cli.sweeps import print_sweep
from elude_cli.terminal import JsonFlag, as_text, print_json, print_run, progress_bar

if TYPE_CHECKING:
    from elude.spec.model import Spec
    from elude.spec.sweeps.plan import Sweep

app = typer.Typer()
Threads = Annotated[int | None, typer.Option(min=1, help="How many cores to use; all by default.")]


@app.command(rich_help_panel="On this machine")
def run(
    spec: Annotated[Path, typer.Argument(help="A spec in YAML, JSON or TOML.")],
    as_json: JsonFlag = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the results in this folder.")] = None,
    threads: Threads = None,
    plugin: Annotated[list[Path] | None, typer.Option(help="A Python file of your own kinds; repeatable.")] = None,
) -> None:
    """Run a spec or a sweep here, with no server and no database."""
    from elude.core.blame import explain
    from elude.plugins import load_files
    from elude.running.local import prepare
    from elude.spec.sweeps.plan import Sweep

    try:
        with plugin_output_aside():
            if plugin:
                load_files(plugin)
            plan = prepare(spec)
            done = _run_sweep(plan, threads, out) if isinstance(plan, Sweep) else _run_one(plan, threads, out)
    except (EludeError, BrokenPipeError):
        raise
    except Exception as error:  # most likely a plug-in's, whose author wants the line and not our stack
        raise EludeError(explain(error)) from error
    (print_json if as_json else print_sweep if isinstance(plan, Sweep) else print_run)(done)
    if done["status"] != "finished":
        raise EludeError("some runs of the sweep failed")


def _run_one(spec: "Spec", threads: int | None, out: Path | None) -> dict[str, Any]:
    from elude.running.local import run_one

    if not spec.is_ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would not hear it inside a plug-in's compiled call.
    with progress_bar(spec.name) as show:
        return run_one(spec, threads, out, lambda run, _: show(run.iteration, run.iterations, "")).to_dict()


def _run_sweep(sweep: "Sweep", threads: int | None, out: Path | None) -> dict[str, Any]:
    from elude.running.local import FailedMembersWarning, run_sweep

    with progress_bar(sweep.name) as show, warnings.catch_warnings(action="ignore", category=FailedMembersWarning):
        try:
            return run_sweep(sweep, threads, out, lambda done, _: show(done * sweep.size, sweep.size, "runs")).to_dict()
        except KeyboardInterrupt:
            if out:
                print(f"The runs that had finished are in {as_text(str(out / 'runs'))}", file=sys.stderr)
            raise
