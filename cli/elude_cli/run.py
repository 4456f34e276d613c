"""`elude run`: a spec or a sweep run here, with no server."""

import logging
import re
import signal
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elude.core.errors import EludeError, InputError
from elude_cli.plugins import plugin_output_aside
from elude_cli.sweeps import print_sweep
from elude_cli.terminal import JsonFlag, as_text, print_json, print_run, progress_bar

if TYPE_CHECKING:
    from elude.spec.model import Spec
    from elude.spec.sweeps.plan import Sweep

app = typer.Typer()
Threads = Annotated[int | None, typer.Option(min=1, help="How many cores to use; all by default.")]


def _shard(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)):
        raise InputError(f"write --shard I/N, as in 3/20, not {text[:40]!r}")
    return int(found[1]), int(found[2])


@app.command(rich_help_panel="On this machine")
def run(
    spec: Annotated[Path, typer.Argument(help="A spec in YAML, JSON or TOML.")],
    as_json: JsonFlag = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save here, and compute only what is missing here.")
    ] = None,
    afresh: Annotated[bool, typer.Option("--afresh", help="Compute everything, whatever DIR holds.")] = False,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="PATH=VALUE", help="Change a setting; repeatable.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="In place of the spec's seed.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run every Nth member of a sweep, with I from 1 to N.")
    ] = None,
    threads: Threads = None,
    plugin: Annotated[list[Path] | None, typer.Option(help="A Python file of your own kinds; repeatable.")] = None,
) -> None:
    """Run a spec or a sweep here, with no server and no database."""
    from elude.core.blame import explain
    from elude.plugins import load_files
    from elude.running import local
    from elude.spec.sweeps.overrides import read_override
    from elude.spec.sweeps.plan import Sweep

    changes = dict(map(read_override, settings or ())) | ({} if seed is None else {"seed": seed})
    part = None if shard is None else _shard(shard)
    local.log.setLevel(logging.INFO)
    local.log.addHandler(_Notes())
    try:
        with plugin_output_aside():
            if plugin:
                load_files(plugin)
            local.check_shard(plan := local.prepare(spec, out, part, changes), part)
            if isinstance(plan, Sweep):
                done = _run_sweep(plan, threads, out, part, afresh)
            else:
                done = _run_one(plan, threads, out, afresh)
    except KeyboardInterrupt:
        if out:
            print(f"The same command carries on with what {as_text(str(out))} holds.", file=sys.stderr)
        raise
    except (EludeError, BrokenPipeError):
        raise
    except Exception as error:  # most likely a plug-in's, whose author wants the line and not our stack
        raise EludeError(explain(error)) from error
    (print_json if as_json else print_sweep if isinstance(plan, Sweep) else print_run)(done)
    first, step = part or (1, 1)
    if any(member["status"] != "finished" for member in done.get("members", [])[first - 1 :: step]):
        raise EludeError("some runs of the sweep failed")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(as_text(record.getMessage()), file=sys.stderr)


def _run_one(spec: "Spec", threads: int | None, out: Path | None, afresh: bool) -> dict[str, Any]:
    from elude.running.local import run_one

    if not spec.is_ours and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would not hear it inside a plug-in's compiled call.
    with progress_bar(spec.name) as show:
        return run_one(spec, threads, out, lambda run, _: show(run.iteration, run.iterations, ""), afresh).to_dict()


def _run_sweep(
    sweep: "Sweep", threads: int | None, out: Path | None, shard: tuple[int, int] | None, afresh: bool
) -> dict[str, Any]:
    from elude.running.local import FailedMembersWarning, run_sweep

    first, step = shard or (1, 1)
    size = len(range(first - 1, sweep.size, step))
    with progress_bar(sweep.name) as show, warnings.catch_warnings(action="ignore", category=FailedMembersWarning):
        result = run_sweep(sweep, threads, out, lambda done, _: show(done * size, size, "runs"), True, shard, afresh)
    return result.to_dict()
