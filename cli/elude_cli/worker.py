"""`elude worker` and `elude workers`."""

from typing import Annotated, Any

import typer

from elude_cli.connecting import connect
from elude_cli.serve import PluginFiles
from elude_cli.terminal import JsonFlag, as_text, print_json, print_table

app = typer.Typer()
PANEL = "Running a service"


@app.command(rich_help_panel=PANEL)
def worker(
    concurrency: Annotated[
        int | None, typer.Option(min=1, max=1024, help="How many cores to use. Default: all.")
    ] = None,
    plugin: PluginFiles = None,
) -> None:
    """Work on the runs of the service at ELUDE_BROKER_URL and ELUDE_DATABASE_URL."""
    from elude_cli.service.worker import work

    work(concurrency, plugin or [])


@app.command(rich_help_panel=PANEL)
def workers(as_json: JsonFlag = False) -> None:
    """List the server's workers, their load and the queue."""
    now = connect().call("GET", "/api/workers")
    if as_json:
        print_json(now)
        return
    if now["workers"]:
        print_table(("worker", "busy", "engine", "platform", "doing"), map(_listed, now["workers"]))
    else:
        print("No worker is running.")
    queue = now["queue"]
    print(f"\nQueue: {queue['waiting']:,} waiting, {queue['running']:,} running, {queue['paused']:,} paused")
    for group in queue["blocked"]:
        print(f"{group['runs']:,} cannot start. {as_text(group['reason'])}")
    for worker in now["workers"]:
        if worker.get("broker_error"):
            print(f"{as_text(worker['name'])} helps with no fan-out for now: {as_text(worker['broker_error'])}")
    if now["broker_error"]:
        print(f"Runs start a little later and do not fan out: {as_text(now['broker_error'])}")


def _listed(worker: dict[str, Any]) -> tuple[object, ...]:
    doing = [run["id"] for run in worker["runs"]] + [f"helping {run}" for run in dict.fromkeys(worker["helping"])]
    load = f"{worker['busy']}/{worker['slots']}"
    return worker["name"], load, worker["engine_version"], worker["platform"], worker["trouble"] or ", ".join(doing)
