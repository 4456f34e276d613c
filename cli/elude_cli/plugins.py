"""`elude kinds` and `elude check`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elude.core.errors import EludeError, InputError, SpecError
from elude_cli.serve import PluginFiles
from elude_cli.terminal import as_text, print_json, print_table

if TYPE_CHECKING:
    from elude.core.registry import Registry

app = typer.Typer()
PANEL = "Your own problems and learners"
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@contextmanager
def plugin_output_aside() -> Iterator[None]:
    """What plug-ins print, from Python or compiled code, goes to standard error, so that a pipe gets only results."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(original, 1)
        os.close(original)


@app.command(rich_help_panel=PANEL)
def kinds(plugin: PluginFiles = None, as_json: AsJson = False) -> None:
    """List the problems and learners that a spec can name here."""
    from elude.kinds import registries
    from elude.plugins import load_files

    with plugin_output_aside():
        load_files(plugin or [])
        rows = [_described(registry, name) for registry in registries.values() for name in registry.names()]
    if as_json:
        print_json(rows)
    else:
        shown = ([row["role"], row["kind"], row["origin"], row["error"] or row["description"]] for row in rows)
        print_table(["role", "kind", "from", "description"], shown)


def _described(registry: "Registry[Any]", name: str) -> dict[str, str | None]:
    row = {"role": registry.role, "kind": name, "origin": registry.origin(name), "description": None, "error": None}
    try:
        return row | {"description": (registry.get(name).__doc__ or "").strip().partition("\n")[0]}
    except SpecError as refusal:
        return row | {"error": refusal.faults[0].message}


@app.command(rich_help_panel=PANEL)
def check(
    subjects: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KIND or SPEC]...", help="By default, every kind that is not built in."),
    ] = None,
    plugin: PluginFiles = None,
    as_json: AsJson = False,
) -> None:
    """Check that problems and learners keep the contracts. Give a spec file to use other than default settings."""
    from elude.core.blame import explain
    from elude.core.registry import BUILT_IN
    from elude.kinds import registries
    from elude.plugins import conformance, load_files

    with plugin_output_aside():
        load_files(plugin or [])
    outside = [name for known in registries.values() for name in known.names() if known.origin(name) != BUILT_IN]
    if not (subjects := subjects or outside):
        raise InputError("no plug-in is installed; pass --plugin FILE, or name a kind or a spec file")
    report = {}
    for subject in subjects:
        try:
            with plugin_output_aside():
                report[subject] = outcomes = conformance.check(_read(subject))
        except EludeError:
            raise
        except Exception as error:
            raise EludeError(f"{subject}: {explain(error)}") from error
        if not as_json:
            print(as_text(subject))
            for outcome in outcomes:
                line = f"FAIL  {outcome.rule}: {outcome.breach}" if outcome.breach else f"ok    {outcome.rule}"
                print(f"  {as_text(line)}")
    if as_json:
        print_json({subject: list(map(asdict, outcomes)) for subject, outcomes in report.items()})
    if failed := [subject for subject, outcomes in report.items() if any(outcome.breach for outcome in outcomes)]:
        raise EludeError(f"the check failed for {', '.join(failed)}")


def _read(subject: str) -> Any:
    from elude.running.local import load

    if Path(subject).suffix.lower() == ".py":
        raise InputError(f"to check the kinds in a Python file, write: elude check --plugin {subject}")
    is_spec = Path(subject).suffix.lower() in {".yaml", ".yml", ".json", ".toml"} or Path(subject).is_file()
    return {key: value for key, value in load(subject).data.items() if key != "sweep"} if is_spec else subject.lower()
