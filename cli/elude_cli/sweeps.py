"""Sweeps on a server, from a shell. `submit`, `show`, `pause`, `resume`, `cancel` and `rm` take them too."""

import sys
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elude.core.errors import EludeError, InputError
from elude.spec.labels import best_first
from elude_api.items import id_in, is_sweep, item_path
from elude_cli.connecting import connect
from elude_cli.durations import local_time
from elude_cli.terminal import JsonFlag, as_text, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from elude_api.client import Client

app = typer.Typer()
PANEL = "Sweeps on a server"
SweepId = Annotated[str, typer.Argument(metavar="ID", parser=id_in, help="As `elude sweeps` shows it.")]
Watch = Annotated[bool, typer.Option("--watch", help="Follow it to its end. Ctrl-C stops only the watching.")]

MOST_ROWS = 40
MOST_MEASURES = 3
MOST_ERRORS = 3


def _sweep_path(item: str) -> str:
    if not is_sweep(item):
        raise InputError(f"{item[:40]!r} is not a sweep's id; 'elude sweeps' lists them")
    return item_path(item)


def _progress_in_words(sweep: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {status}" for status, count in sweep["counts"].items())
    left = sweep["seconds_left"]
    return counts + ("" if left is None else f"; about {timedelta(seconds=round(left))} left")


def print_sweep(sweep: dict[str, Any], rows: int = MOST_ROWS) -> None:
    """A sweep, given as the API describes it: its cells from best to worst, and the verdict."""
    from elude.statistics.estimates import in_words

    facts = {"id": sweep["id"], "name": sweep["name"], "status": f"{sweep['status']} ({_progress_in_words(sweep)})"}
    if reused := sweep.get("reused"):
        facts["reused"] = f"{reused:,} from equal runs; 'elude submit --afresh' computes them anew"
    facts["waiting"] = sweep["waiting"]
    print_table((), [fact for fact in facts.items() if fact[1]])
    print()
    measures = sorted(sweep["measures"], key=lambda each: each["name"] != sweep["measure"])
    measures = measures[:1] + [each for each in measures[1:] if not each["name"].startswith("phase_")]
    measures = measures[:MOST_MEASURES]
    ranked = best_first(sweep["table"])

    by_instance = len({row.get("instance") for row in ranked}) > 1
    names = {"instance": "instance", "rank": "rank", "learner": "learner"}
    names = names if by_instance else {"rank": "rank", "label": "cell"}

    def line(row: dict[str, Any]) -> tuple[object, ...]:
        estimates = (in_words(row["measures"].get(each["name"])) for each in measures)
        return *(row[key] for key in names), row["n"], *estimates, row["verdict"]

    print_table((*names.values(), "n", *(each["label"] for each in measures), "verdict"), map(line, ranked[:rows]))
    if len(ranked) > rows:
        print(f"... and {len(ranked) - rows:,} more cells; --json has them all.")
    if overall := sweep.get("overall"):
        print()
        records = (
            (each["learner"], f"{each['rank']:.2f}", each["wins"], each["ties"], each["losses"])
            for each in overall["learners"][:rows]
        )
        print_table(("learner", "average rank", "wins", "ties", "losses"), records)
    print(f"\n{as_text(sweep['verdict'])}")
    for member in [member for member in sweep["members"] if member["error"]][:MOST_ERRORS]:
        print(f"Run {member['id']} failed: {as_text(member['error'])}")


def watch_sweep(client: "Client", sweep: dict[str, Any], as_json: bool) -> None:
    """Follows a sweep to its end, and then prints it."""
    with progress_bar(sweep["name"]) as show:
        for progress in client.standings(sweep["id"]):
            size = sum(progress["counts"].values())
            show(progress["progress"] * size, size, progress["waiting"] or progress["status"])
    sweep = client.call("GET", item_path(sweep["id"]))
    (print_json if as_json else print_sweep)(sweep)
    if sweep["status"] != "finished":
        raise EludeError(f"sweep {sweep['id']} ended as {sweep['status']}")


@app.command("sweeps", rich_help_panel=PANEL)
def list_sweeps(
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 50, as_json: JsonFlag = False
) -> None:
    """List sweeps, newest first."""
    sweeps = connect().call("GET", "/api/sweeps", params={"limit": limit})
    if as_json:
        print_json(sweeps)
    elif sweeps:
        print_table(("id", "status", "runs", "created", "owner", "name"), map(_listed, sweeps))
    else:
        print("No sweeps yet. 'elude submit SPEC' queues a spec with a sweep block.", file=sys.stderr)


def _listed(sweep: dict[str, Any]) -> tuple[object, ...]:
    created = local_time(sweep["created"])
    return sweep["id"], sweep["status"], _progress_in_words(sweep), created, sweep["owner"], sweep["name"]


@app.command(rich_help_panel=PANEL)
def table(
    sweep_id: SweepId,
    measure: Annotated[str, typer.Option(help="What to rank by, such as phase_2_recovery.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Rank all of a sweep's cells by one measure, and give the verdict."""
    sweep = connect().call("GET", _sweep_path(sweep_id) + ("/table" if as_json else ""), params={"measure": measure})
    if as_json:
        print_json(sweep)
    else:
        print_sweep(sweep, rows=len(sweep["table"]))


@app.command(rich_help_panel=PANEL)
def retry(sweep_id: SweepId, watch: Watch = False) -> None:
    """Try a sweep's failed runs again, and no others."""
    _change(sweep_id, "retry", None, watch)


@app.command("add-seeds", rich_help_panel=PANEL)
def add_seeds(
    sweep_id: SweepId,
    count: Annotated[int | None, typer.Argument(metavar="[COUNT]", min=1, help="How many seeds to add.")] = None,
    seed: Annotated[list[int] | None, typer.Option(help="A particular seed to add; repeat it for more.")] = None,
    watch: Watch = False,
) -> None:
    """Run every cell of a sweep on more seeds."""
    if bool(count) == bool(seed):
        raise InputError("give either a number of seeds to add, or --seed")
    _change(sweep_id, "seeds", {"seeds": count or seed}, watch)


def _change(sweep_id: str, action: str, body: Any, watch: bool) -> None:
    client = connect()
    sweep = client.call("POST", f"{_sweep_path(sweep_id)}/{action}", json=body)
    if watch:
        watch_sweep(client, sweep, as_json=False)
    else:
        print(f"{sweep['id']} {sweep['status']} ({_progress_in_words(sweep)})")
