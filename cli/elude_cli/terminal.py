"""Printing to a terminal or a pipe. Users' text is never taken for markup or control codes."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, as the REST API gives it.")]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(text: str, lines: bool = False) -> str:
    """`text` with control characters spelt out, line ends too unless `lines`."""
    return _CONTROL.sub(lambda found: found[0] if lines and found[0] == "\n" else ascii(found[0])[1:-1], text)


def cell(value: object) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else as_text(str(value))


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, never cut or wrapped, so that ids can be copied and lines piped."""
    from rich.cells import cell_len

    lines = [[cell(value) for value in row] for row in (header, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True))
        print("  ".join(padded).rstrip())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, float, str], None]]:
    """Yields a function of (done, total, note). The bar goes to standard error, and only if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total, note: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        progress.TextColumn("{task.fields[note]}", markup=False),
    )
    # A thread that redrew it would keep a sweep from forking.
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False, auto_refresh=False) as bar:
        bar.console.show_cursor()  # Ctrl-C may leave no time for that.
        task, due = bar.add_task(as_text(label)[:40], total=None, note=""), 0.0

        def show(done: float, total: float, note: str) -> None:
            nonlocal due
            bar.update(task, completed=done, total=total, note=as_text(note))
            if time.monotonic() > due:
                due = time.monotonic() + 0.08
                bar.refresh()

        yield show


def print_run(run: dict[str, Any]) -> None:
    """A run, given as the API describes it, with whatever its summary holds."""
    summary = dict(run["summary"] or {})
    warnings = summary.pop("warnings", [])
    facts = {
        "id": run["id"],
        "name": run["name"],
        "status": f"{run['status']}, {run['iteration']:,} of {run['iterations']:,} iterations",
        "reused": "from an equal run; 'elude submit --afresh' computes it anew" if run.get("reused") else None,
        "waiting": run.get("waiting"),
        "error": run["error"],
        "seed": run["spec"]["seed"],
        "digest": run["digest"],
    } | {name.replace("_", " "): value for name, value in summary.items() if not isinstance(value, list | dict)}
    print_table((), [fact for fact in facts.items() if fact[1] is not None])
    for rows in summary.values():
        if isinstance(rows, list) and rows and isinstance(rows[0], dict):
            print()
            print_table(list(rows[0]), ([_summary_cell(name, row) for name in rows[0]] for row in rows))
    for warning in warnings:
        print(f"\nNote: {as_text(warning)}")


def _summary_cell(name: str, row: dict[str, Any]) -> object:
    return "never" if name == "recovery" and row.get(name) is None else row.get(name)
