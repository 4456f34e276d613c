"""`elude export`, `import` and `verify`."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elude.core.errors import EludeError, InputError
from elude.results.files.formats import BASELINE_SUFFIXES, FORMATS, choose_format
from elude_cli.connecting import connect
from elude_cli.run import Threads
from elude_cli.serve import PluginFiles
from elude_cli.terminal import JsonFlag, as_text, print_json

if TYPE_CHECKING:
    from elude.results.reading import Bundle
    from elude.results.run import Result
    from elude_api.client import Client

app = typer.Typer()
PANEL = "Data out and in"
SOURCE_HELP = "A bundle, a folder from `elude run --out`, a share link, or the id of a run or a sweep on the server."


def _is_id(source: str) -> bool:
    return bool(re.fullmatch("s?[0-9a-f]+", source)) and not Path(source).exists()


def _on_server(sources: list[str]) -> "tuple[Client, list[str]] | None":
    """The server and the ids that `sources` name, unless they are files."""
    from elude_api.client import Client
    from elude_api.connection import items_of_link

    if any("://" in source for source in sources):
        if len(sources) > 1 or not (items := items_of_link(sources[0])):
            raise InputError("give one share link, or ids: an id is the last part of a page's address")
        return Client(sources[0]), items
    return (connect(), sources) if all(map(_is_id, sources)) else None


def _runs_in(source: str) -> Iterator["Result"]:
    from elude.results.loading import bundles_at

    if found := _on_server([source]):
        bundles: Iterable[Bundle] = map(found[0].bundle, found[1])
    else:
        bundles = bundles_at(Path(source).expanduser())
    return (run.result() for bundle in bundles for run in bundle.runs())


def _left_out(result: Any, sources: list[str]) -> Iterator[str]:
    from elude.results.loading import unlisted_runs
    from elude.statistics.table import UNFINISHED

    statuses = [member.status for group in getattr(result, "groups", ()) for member in group.members]
    if missing := sum(status in UNFINISHED for status in statuses):
        yield f"{missing:,} of {len(statuses):,} runs have not finished, and are left out of tables and figures."
    for folder in map(Path, sources):
        if count := unlisted_runs(folder.expanduser()):
            yield f"{folder} holds {count:,} more runs, of other work; name {folder / 'runs'} to take them all."


def _load(plugins: list[Path] | None) -> None:
    if plugins:
        from elude.plugins import load_files

        load_files(plugins)


@app.command(rich_help_panel=PANEL)
def export(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="Runs, a sweep, a share link, or files and folders as one study."),
    ],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The file; its ending chooses the format.")] = None,
    form: Annotated[str | None, typer.Option("--format", help=f"One of {', '.join(FORMATS)}.")] = None,
    bundle: Annotated[bool, typer.Option("--bundle", help="The same as --format bundle.")] = False,
    table: Annotated[
        str | None, typer.Option(help="metrics, events or a problem's own table; for a sweep, table or runs.")
    ] = None,
    measure: Annotated[str | None, typer.Option(help="What to rank by.")] = None,
    column: Annotated[list[str] | None, typer.Option(help="A metric whose curves to draw; repeatable.")] = None,
    by: Annotated[str | None, typer.Option(help="What curves go by: evaluations or iteration.")] = None,
    instance: Annotated[str | None, typer.Option(help="Draw the curves of this instance alone.")] = None,
    figure: Annotated[str | None, typer.Option(help="Draw only ranks, curves or grid.")] = None,
    plugin: PluginFiles = None,
) -> None:
    """Write a self-contained HTML report (the default), a bundle, a table, figures or the strategies."""
    from elude.results.files.disk import is_stream, write_file

    folder = out if out and out.is_dir() else None
    form = choose_format(None if folder else out, "bundle" if bundle else form, table)
    given = {"measure": measure, "columns": column, "by": by, "instance": instance, "figure": figure}
    choices = {name: value for name, value in given.items() if value}
    client, sources = _on_server(sources) or (None, sources)
    if folder or not out:
        stem = re.sub(r"[^\w-]", "_", f"{Path(sources[0]).absolute().stem}-{table or FORMATS[form]}")
        out = (folder or Path()) / f"{stem}.{'zip' if form == 'bundle' else form}"
    if client:
        client.export(sources, out, table, form, **choices)
    else:
        from elude.results.loading import load_result

        _load(plugin)
        write_file((result := load_result(*sources)).encoded(form, table, **choices), out)
        for note in _left_out(result, sources):
            print(f"Note: {as_text(note)}", file=sys.stderr)
    print(f"Wrote {as_text(str(out))}", file=sys.stderr if is_stream(out) else sys.stdout)


@app.command("import", rich_help_panel=PANEL)
def import_bundles(
    files: Annotated[
        list[Path],
        typer.Argument(exists=True, help="Bundles, folders from `elude run --out`, or other tools' CSV files."),
    ],
    plugin: PluginFiles = None,
    as_json: JsonFlag = False,
) -> None:
    """Load bundles into the server, and print the ids. What is there already is left as it is."""
    client = connect()
    for path in files:
        if path.is_dir() or path.suffix.lower() in {".npz", ".json", *BASELINE_SUFFIXES}:
            from elude.results.loading import bundles_at

            _load(plugin)
            answers = [client.import_bundle(bundle.packed(not client.is_local)) for bundle in bundles_at(path)]
        else:
            answers = [client.import_bundle(path)]
        for answer in answers:
            if as_json:
                print_json(answer)
            else:
                print(*map(as_text, [answer["sweep"]] if answer["sweep"] else answer["runs"]), sep="\n")
        added, total = sum(answer["added"] for answer in answers), sum(len(answer["runs"]) for answer in answers)
        print(f"{as_text(str(path))}: {added:,} added, {total - added:,} here already.", file=sys.stderr)


@app.command(rich_help_panel=PANEL)
def verify(
    source: Annotated[str, typer.Argument(help=SOURCE_HELP)], threads: Threads = None, plugin: PluginFiles = None
) -> None:
    """Run a result again here and compare the digests. The exit status is 1 if any differs."""
    from elude.statistics.instances import stated_by

    _load(plugin)
    checked = differing = 0
    for result in _runs_in(source):
        name = as_text(" ".join(filter(None, [result.id, repr(result.spec.name)])))
        if not result.iteration:
            print(f"{name}: nothing to check, as it has no iterations yet")
            continue
        if stated_by(result.spec):
            print(f"{name}: nothing to check, as another tool computed it")
            continue
        found = result.verify(threads)
        checked, differing = checked + 1, differing + (not found)
        verdict = "the digests match" if found else f"the digests DIFFER: recorded {found.recorded}, rerun"
        print(f"{name}: {verdict} {found.rerun}", *(f"  {as_text(note)}" for note in found.notes), sep="\n", flush=True)
    if differing or not checked:
        raise EludeError(f"{differing:,} of {checked:,} runs differ" if checked else "there was nothing to check")
