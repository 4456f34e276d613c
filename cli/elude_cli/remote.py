"""The REST API from a shell."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elude.core.errors import EludeError, InputError
from elude_api.items import id_in, is_sweep, item_path
from elude_cli.connecting import connect
from elude_cli.durations import local_time
from elude_cli.sweeps import Watch, print_sweep, watch_sweep
from elude_cli.terminal import JsonFlag, print_json, print_run, print_table, progress_bar

if TYPE_CHECKING:
    from elude_api.client import Client

app = typer.Typer()
PANEL = "With a server"
Id = Annotated[str, typer.Argument(metavar="ID", parser=id_in, help="As `elude ls` or `elude sweeps` shows it.")]
Ids = Annotated[
    list[str], typer.Argument(metavar="ID...", parser=id_in, help="As `elude ls` or `elude sweeps` shows them.")
]


def _watch(client: "Client", item: dict[str, Any], as_json: bool) -> None:
    (watch_sweep if is_sweep(item["id"]) else _watch_run)(client, item, as_json)


def _watch_run(client: "Client", run: dict[str, Any], as_json: bool) -> None:
    with progress_bar(run["name"]) as show:
        for now in client.standings(run["id"]):
            show(now["iteration"], now["iterations"], now["waiting"] or now["status"])
    (print_json if as_json else print_run)(now)
    if now["status"] != "finished":
        raise EludeError(f"run {now['id']} ended as {now['status']}")


@app.command(rich_help_panel=PANEL)
def submit(
    spec: Annotated[Path, typer.Argument(help="A spec in YAML, JSON or TOML.")],
    watch: Watch = False,
    afresh: Annotated[bool, typer.Option("--afresh", help="Compute it even if an equal run has finished.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Queue a run or a sweep on the server, and print its id."""
    import json

    from elude.spec.references import read_with_files, schemas_in

    client = connect()
    document = read_with_files(spec, schemas_in(lambda: client.call("GET", "/api/schema")))
    kind = "sweeps" if "sweep" in document.data else "runs"
    with document.naming_lines():
        body = json.dumps(document.data, default=str)
        run = client.call("POST", f"/api/{kind}", content=body, params={"afresh": afresh})
    print(f"{client.url}/{kind}/{run['id']}", file=sys.stderr)
    if watch:
        _watch(client, run, as_json)
    elif as_json:
        print_json(run)
    else:
        print(run["id"])


@app.command("ls", rich_help_panel=PANEL)
def list_runs(
    search: Annotated[str, typer.Argument(help="Words in the name, tags or notes.")] = "",
    status: Annotated[str | None, typer.Option(help="Only runs with this status.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only runs with this tag.")] = None,
    sweep: Annotated[str | None, typer.Option(help="Only the members of this sweep.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """List runs, newest first."""
    query = {"search": search, "status": status, "tag": tag, "sweep": sweep, "limit": limit}
    with connect().open("GET", "/api/runs", params={name: value for name, value in query.items() if value}) as answer:
        answer.read()
    runs, total = answer.json(), int(answer.headers["X-Total-Count"])
    if as_json:
        print_json(runs)
    elif runs:
        print_table(("id", "status", "iteration", "created", "owner", "name"), map(_listed, runs))
    if total > len(runs):
        print(f"{len(runs):,} of {total:,} runs; --limit shows more.", file=sys.stderr)
    elif not (total or as_json):
        print("No runs found. 'elude submit SPEC' queues one.", file=sys.stderr)


def _listed(run: dict[str, Any]) -> tuple[object, ...]:
    created = local_time(run["created"])
    return run["id"], run["status"], f"{run['iteration']}/{run['iterations']}", created, run["owner"], run["name"]


@app.command(rich_help_panel=PANEL)
def show(item: Id, watch: Watch = False, as_json: JsonFlag = False) -> None:
    """Show a run and its summary, or a sweep and its table."""
    client = connect()
    run = client.call("GET", item_path(item))
    if watch:
        _watch(client, run, as_json)
    elif as_json:
        print_json(run)
    elif is_sweep(item):
        print_sweep(run)
    else:
        print_run(run | {"summary": run["summary"] or client.call("GET", f"{item_path(item)}/summary")})


def _steering(action: str) -> Callable[[list[str]], None]:
    def steer(items: Ids) -> None:
        client = connect()
        for item in items:
            print(item, client.call("POST", f"{item_path(item)}/{action}")["status"])

    return steer


app.command("cancel", help="Stop runs or sweeps, keeping results.", rich_help_panel=PANEL)(_steering("cancel"))
app.command("pause", help="Hold runs or sweeps where they are.", rich_help_panel=PANEL)(_steering("pause"))
app.command("resume", help="Carry on with paused runs or sweeps.", rich_help_panel=PANEL)(_steering("resume"))


@app.command(rich_help_panel=PANEL)
def extend(
    item: Id,
    count: Annotated[int | None, typer.Argument(metavar="[ITERATIONS]", min=1, help="Added to the last phase.")] = None,
    iterations: Annotated[int | None, typer.Option(min=1, help="The same, as an option.")] = None,
    phase: Annotated[
        list[str] | None, typer.Option(help="A phase to add, such as '{tasks: hunting, iterations: 500}'.")
    ] = None,
    watch: Watch = False,
) -> None:
    """Make a run longer. The outcome equals that of a run that was this long from the start."""
    from elude.spec import yaml_text

    if is_sweep(item):
        raise InputError("a sweep cannot be extended; 'elude add-seeds' gives it more seeds")
    if bool(count) + bool(iterations) not in ((0, 1) if phase else (1,)):
        raise InputError("give a number of iterations once, or --phase")
    client = connect()
    body = {"iterations": count or iterations or 0, "phases": [yaml_text.read(text) for text in phase or ()]}
    run = client.call("POST", f"{item_path(item)}/extend", json=body)
    if watch:
        _watch(client, run, as_json=False)
    else:
        print(f"{item} {run['status']}, {run['iteration']:,} of {run['iterations']:,} iterations")


@app.command("rm", rich_help_panel=PANEL)
def remove(items: Ids, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Delete runs or sweeps with all their results."""
    client = connect()
    if yes or typer.confirm(f"Delete {', '.join(items)} for good?", abort=True):
        for item in items:
            client.call("DELETE", item_path(item))
            print(item, "deleted")
