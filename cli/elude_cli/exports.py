"""`elude export`, `import` and `verify`."""

import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elude.errors import EludeError, InputError
from elude.files.exporting import FORMATS, choose_format, exported, exported_sweep
from elude_cli.connecting import connect
from elude_cli.run import Threads
from elude_cli.serve import PluginFiles
from elude_cli.terminal import JsonFlag, as_text, print_json

if TYPE_CHECKING:
    from elude.bundles.reading import Bundle
    from elude.runs.result import Result
    from elude_api.client import Client

app = typer.Typer()
PANEL = "Data out and in"
SOURCE_HELP = "A bundle, a folder from `elude run --out`, a share link, or the id of a run or a sweep on the server."


def _is_id(source: str) -> bool:
    return bool(re.fullmatch(r"\w+", source, re.ASCII)) and not Path(source).exists()


def _on_server(sources: list[str]) -> "tuple[Client, list[str]] | None":
    """The server and the ids that `sources` name, unless they are files."""
    from elude_api.client import Client
    from elude_api.connection import items_of_link

    if any("://" in source for source in sources):
        if len(sources) > 1 or not (items := items_of_link(sources[0])):
            raise InputError("give one share link, or ids: an id is the last part of a page's address")
        return Client(sources[0]), items
    return (connect(), sources) if all(map(_is_id, sources)) else None


def _is_unpacked(path: Path) -> bool:
    return (path / "bundle.json").is_file()


def _is_saved(path: Path) -> bool:
    return not _is_unpacked(path) and (path.is_dir() or path.suffix.lower() == ".npz" or path.name == "sweep.json")


@contextmanager
def _bundle_at(path: Path) -> Iterator["Bundle"]:
    from elude.bundles.reading import Bundle
    from elude.bundles.writing import repacked

    if not path.exists():
        raise InputError(f"there is no file {path}")
    with tempfile.TemporaryFile() if _is_unpacked(path) else path.open("rb") as file:
        if _is_unpacked(path):
            file.writelines(repacked(path))
        yield Bundle(file)


def _runs_in(source: str) -> Iterator["Result"]:
    from elude.files.output import load_sweep, sweep_file
    from elude.files.saved import RUN_FILE, RUNS_FOLDER, load_run

    path = Path(source).expanduser()
    if found := _on_server([source]):
        client, items = found
        for item in items:
            with client.bundle(item) as bundle:
                yield from bundle.results()
    elif file := sweep_file(path):
        yield from load_sweep(file).runs
    elif _is_saved(path):
        # A sweep that was interrupted leaves only the runs that it finished.
        members = [] if (path / RUN_FILE).exists() else sorted(path.glob(f"{RUNS_FOLDER}/*.npz"))
        yield from map(load_run, members or [path])
    else:
        with _bundle_at(path) as bundle:
            yield from bundle.results()


def _exported(paths: list[str], form: str, table: str | None) -> Iterable[bytes]:
    from elude.bundles.sweeps import sweep_result
    from elude.files.output import load_result
    from elude.runs.result import Result

    path = Path(paths[0]).expanduser()
    several = InputError("from files, only one run or sweep can be exported; import them into a server for more")
    if len(paths) > 1:
        raise several
    if _is_saved(path):
        result = load_result(path)
    else:
        with _bundle_at(path) as bundle:
            if not bundle.manifest.sweep and len(bundle.manifest.runs) > 1:
                raise several
            result = sweep_result(bundle) if bundle.manifest.sweep else next(bundle.results())
    return exported(result, form, table) if isinstance(result, Result) else exported_sweep(result, form, table)


def _load(plugins: list[Path] | None) -> None:
    if plugins:
        from elude.plugins import load_files

        load_files(plugins)


@app.command(rich_help_panel=PANEL)
def export(
    sources: Annotated[list[str], typer.Argument(metavar="ID...", help="Runs, a sweep, a share link or a file.")],
    out: Annotated[Path | None, typer.Option("--out", "-o", help="The file; its ending chooses the format.")] = None,
    form: Annotated[str | None, typer.Option("--format", help=f"One of {', '.join(FORMATS)}.")] = None,
    bundle: Annotated[bool, typer.Option("--bundle", help="The same as --format bundle.")] = False,
    table: Annotated[
        str | None, typer.Option(help="metrics, events or a problem's own table; for a sweep, table or runs.")
    ] = None,
    plugin: PluginFiles = None,
) -> None:
    """Write a self-contained HTML report (the default), a bundle, a table or the strategies."""
    from elude.files.packing import write_file

    folder = out if out and out.is_dir() else None
    form = choose_format(None if folder else out, "bundle" if bundle else form, table)
    client, sources = _on_server(sources) or (None, sources)
    if folder or not out:
        stem = re.sub(r"[^\w-]", "_", f"{Path(sources[0]).absolute().stem}-{table or FORMATS[form]}")
        out = (folder or Path()) / f"{stem}.{'zip' if form == 'bundle' else form}"
    if client:
        client.export(sources, out, table, form)
    else:
        _load(plugin)
        write_file(_exported(sources, form, table), out)
    print(f"Wrote {as_text(str(out))}", file=sys.stdout if out.is_file() and not out.is_symlink() else sys.stderr)


@app.command("import", rich_help_panel=PANEL)
def import_bundles(
    files: Annotated[list[Path], typer.Argument(exists=True, help="Bundles, or folders from `elude run --out`.")],
    plugin: PluginFiles = None,
    as_json: JsonFlag = False,
) -> None:
    """Load bundles into the server, and print the ids. What is there already is left as it is."""
    client = connect()
    for path in files:
        if _is_saved(path):
            from elude.bundles.writing import bundle_of

            _load(plugin)
            answers = [client.import_bundle(bundle_of(result, not client.is_local)) for result in _runs_in(str(path))]
        elif _is_unpacked(path):
            from elude.bundles.writing import repacked

            answers = [client.import_bundle(repacked(path))]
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
    _load(plugin)
    checked = differing = 0
    for result in _runs_in(source):
        name = as_text(" ".join(filter(None, [result.id, repr(result.spec.name)])))
        if not result.iteration:
            print(f"{name}: nothing to check, as it has no iterations yet")
            continue
        found = result.verify(threads)
        checked, differing = checked + 1, differing + (not found)
        verdict = "the digests match" if found else f"the digests DIFFER: recorded {found.recorded}, rerun"
        print(f"{name}: {verdict} {found.rerun}", *(f"  {as_text(note)}" for note in found.notes), sep="\n", flush=True)
    if differing or not checked:
        raise EludeError(f"{differing:,} of {checked:,} runs differ" if checked else "there was nothing to check")
