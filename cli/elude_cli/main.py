"""Gathers the commands and turns errors into exit statuses.

Every module of this package is imported for every command, so each imports what is slow inside its functions.
"""

import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

import elude_cli
from elude.core.errors import EludeError, InputError
from elude.core.version import ENGINE_VERSION, VERSION
from elude_cli.terminal import as_text

BAD_INPUT, FAILURE = 2, 1


def _options(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """Experiments on agents that keep learning while their world changes."""
    if version:
        print(f"elude {VERSION} (engine {ENGINE_VERSION})")
        raise typer.Exit


def build() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(invoke_without_command=True)(_options)
    for module in iter_modules(elude_cli.__path__, "elude_cli."):
        if commands := getattr(import_module(module.name), "app", None):
            app.add_typer(commands)
    return app


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Python's UTF-8 mode covers arguments, paths and output, but can only be chosen at its start.
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
    try:
        build()(prog_name="elude")
    except (EludeError, OSError) as error:
        print(f"elude: {as_text(str(error), lines=True)}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAILURE)
