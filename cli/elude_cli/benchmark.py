"""`elude benchmark`: a learner on the competitions' suite."""

from pathlib import Path
from typing import Annotated

import typer

from elude.core.errors import EludeError
from elude_cli.plugins import plugin_output_aside
from elude_cli.run import Threads
from elude_cli.terminal import as_text, print_table, progress_bar

app = typer.Typer()


@app.command(rich_help_panel="On this machine")
def benchmark(
    learner: Annotated[str, typer.Argument(help="Its kind. It is told of changes if it has the setting `informed`.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the page, table and runs; benchmark-LEARNER by default.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of the learner; repeatable.")
    ] = None,
    instance: Annotated[list[str] | None, typer.Option(help="Only this one of F1 to F12; repeatable.")] = None,
    seeds: Annotated[int, typer.Option(min=2, help="Runs on each instance.")] = 31,
    threads: Threads = None,
    plugin: Annotated[list[Path] | None, typer.Option(help="A Python file of your own kinds; repeatable.")] = None,
) -> None:
    """Run a learner on the twelve GMPB instances; write a page and a LaTeX table beside the CEC 2025 results."""
    from elude.core.blame import explain
    from elude.plugins import load_files
    from elude.reproduce import competition
    from elude.spec.sweeps.overrides import read_override

    changes = {path.removeprefix("learner."): value for path, value in map(read_override, settings or ())}
    learner, instances = learner.strip().lower(), [name.upper() for name in instance or competition.PUBLISHED]
    folder = out or Path(f"benchmark-{learner}")
    try:
        with plugin_output_aside(), progress_bar(learner) as show:
            if plugin:
                load_files(plugin)
            size = seeds * len(instances)
            standings = competition.compete(
                learner,
                folder,
                settings=changes,
                instances=instances,
                runs=seeds,
                threads=threads,
                watch=lambda done, _: show(done * size, size, "runs"),
            )
    except (EludeError, BrokenPipeError):
        raise
    except Exception as error:  # most likely a plug-in's, whose author wants the line and not our stack
        raise EludeError(explain(error)) from error
    header, *rows = standings.rows
    print_table(header, rows)
    page, table = (as_text(str(folder / name)) for name in (competition.PAGE_NAME, competition.TABLE_NAME))
    print(f"\nThe page is {page}, and the table {table}")
