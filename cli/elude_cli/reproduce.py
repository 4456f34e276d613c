"""`elude reproduce`: the papers' experiments, as one report."""

from pathlib import Path
from typing import Annotated

import typer

from elude.reproduce import PAPERS
from elude_cli.run import Threads
from elude_cli.terminal import as_text, print_table, progress_bar

app = typer.Typer()


@app.command(rich_help_panel="On this machine")
def reproduce(
    paper: Annotated[str | None, typer.Argument(help=f"{' or '.join(PAPERS)}; both by default.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("reproduction"),
    quick: Annotated[bool, typer.Option("--quick", help="A preview, from fewer and shorter runs.")] = False,
    seeds: Annotated[int | None, typer.Option(min=2, help="Seeds per experiment, instead of each spec's own.")] = None,
    threads: Threads = None,
) -> None:
    """Rerun the papers' experiments, and write one HTML report with a verdict on each claim."""
    from elude.reproduce import report

    with progress_bar("reproducing") as show:
        papers = report.reproduce(
            out,
            [paper.lower()] if paper else PAPERS,
            quick=quick,
            seeds=seeds,
            threads=threads,
            watch=lambda name, done: show(100 * done, 100, name),
        )
    rows = [(each.name, finding.verdict, finding.claim) for each in papers for finding in each.findings]
    print_table(("paper", "verdict", "claim"), rows)
    print(f"\n{report.QUICK}" * quick + f"\nThe report is {as_text(str(out / report.REPORT_NAME))}")
