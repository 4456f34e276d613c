"""Taking up a bundle: all of it or nothing, and nothing twice. Runs keep their ids, by which they are known again."""

import hashlib
import time
import zlib
from dataclasses import dataclass
from itertools import chain

import orjson
from sqlalchemy import Connection, select

from elude.core.contracts import Json
from elude.core.errors import EludeError
from elude.figures.tables import phase_table
from elude.plugins.checkpoints import UNCHECKED, check_fit
from elude.results.bundles.container import BadBundle, damaged
from elude.results.bundles.writing import as_json
from elude.results.reading import Bundle, SavedRun
from elude.statistics.measures import Measures
from elude_store import runs as run_queries
from elude_store import sweeps as sweep_queries
from elude_store.database import Database
from elude_store.errors import Conflict
from elude_store.tables import runs, sweeps
from elude_store.transfer.transaction import importing

KEPT = {
    "sources",
    "started",
    "ended",
    "seconds",
    "status",
    "error",
    "iteration",
    "engine_version",
    "platform",
    "digest",
}


@dataclass(frozen=True)
class Imported:
    sweep: str | None
    runs: list[str]
    added: int
    """The others were here already."""


def import_bundle(database: Database, bundle: Bundle, importer: str, keep_submitters: bool) -> Imported:
    """Checks everything before it stores anything."""
    manifest, sweep, size = bundle.manifest, bundle.manifest.sweep, len(bundle.manifest.members)
    derived, ids, digests = [], [], []
    for run in chain(bundle.members(), map(bundle.run, manifest.single_runs)):
        derived.append(zlib.compress(as_json(_checked(run)), 1))  # there may be 20,000 of them
        ids.append(run.id or _id_from("a", run.facts.spec, run.digest))
        digests.append(run.digest)
    sweep_id = None if sweep is None else sweep.id or _id_from("s", sweep.spec, digests[:size])
    if sweep and not sweep.id:
        ids[:size] = (_id_from("a", sweep_id, position) for position in range(size))
    if len(set(ids)) < len(ids):
        raise damaged("it lists a run twice")

    def origin(owner: str, created: float | None) -> Json:
        return {"owner": owner if owner and keep_submitters else importer, "created": created or time.time()}

    with importing(database) as incoming:
        connection, added = incoming.connection, 0
        known_sweep = bool(sweep and connection.scalar(select(sweeps.c.id).where(sweeps.c.id == sweep_id)))
        if sweep and not known_sweep:
            spec = sweep.spec | {sweep_queries.CELLS: [cell.model_dump() for cell in sweep.cells]}
            values = sweep_queries.label_values(spec, sweep.name) | origin(sweep.owner, sweep.created)
            incoming.add_sweep(values | {"id": sweep_id})
        for position, run in enumerate(bundle.runs()):
            values = orjson.loads(zlib.decompress(derived[position]))
            mark = b"" if values.pop("fits") or not run.checkpoint else UNCHECKED
            row = _row(run, ids[position]) | values | origin(run.facts.owner, run.facts.created)
            member: Json = {"sweep_id": None, "cell": None, "position": None}
            if sweep and position < size:
                member = {"sweep_id": sweep_id, "cell": position % len(sweep.cells), "position": position}
            if not _is_here(connection, row | member, known_sweep and position < size):
                incoming.add_run(row | member, mark + run.checkpoint, run.blocks())
                added += 1
    return Imported(sweep_id, ids, added)


def _id_from(letter: str, *content: object) -> str:
    """What no server has seen gets an id from its content, so it too is imported only once."""
    return letter + hashlib.sha256(orjson.dumps(content)).hexdigest()[:11]


def _checked(run: SavedRun) -> Json:
    """What the store derives from a run. Outside code may have changed since, so its checkpoints are checked on use."""
    run.check_whole()
    fits = run.spec.is_ours and run.spec.usable and not run.version_differences()
    if fits and run.state:
        check_fit(run, run.state)
    finished = run.status == "finished"
    if finished and not (run.stored_description and run.stored_description.measures is not None):
        run.check_room_to_sum_up()
    try:
        if finished:  # as a server would show and rank it
            phase_table(run.summary)
            Measures(run.measures)
        description = run.description_to_store()
    except BadBundle:
        raise
    except Exception as error:  # any kind's code may trip over data that it did not write
        cause = error if isinstance(error, EludeError) else repr(error)
        raise damaged(f"run {run.name} does not fit its own spec ({cause})") from None
    portable = bool(description and description["portable"])
    return {
        "summary": run.summary if finished else None,
        "description": description,
        "portable": portable,
        "fits": fits,
    }


def _row(run: SavedRun, run_id: str) -> Json:
    facts = run.facts
    row = run_queries.new_row(facts.spec, facts.iterations, facts.owner, run.versions)
    row |= run_queries.label_values(facts.spec, facts.name) | facts.model_dump(include=KEPT)
    # An import starts no work by itself: the run may well be going on where it came from.
    held = {"status": "paused"} if facts.status in run_queries.ACTIVE else {}
    return row | held | {"id": run_id, "turn": None, "column_names": facts.columns if facts.iteration else None}


def _is_here(connection: Connection, row: Json, known_sweep: bool) -> bool:
    """Raises `Conflict` rather than drop what the bundle has and the store has not."""
    here = connection.execute(select(*run_queries.BRIEF).where(runs.c.id == row["id"])).first()
    run_id, sweep_id = row["id"], row.get("sweep_id")
    if here is None:
        if known_sweep:
            raise Conflict(f"sweep {sweep_id} is here already, with fewer runs; delete it to import this one")
        return False
    if sweep_id and here.sweep_id != sweep_id:
        raise Conflict(f"run {run_id} is here already, without its sweep; delete it to import the sweep")
    again = f"delete {here.sweep_id or run_id} to import this one"
    same_end = here.digest and row["digest"] and here.iteration == row["iteration"]
    if any(getattr(here, name) != row[name] for name in ("seed", "problem", "learner", *["digest"] * bool(same_end))):
        raise Conflict(f"another run with the id {run_id} is here already; {again}")
    if here.iteration < row["iteration"]:
        lengths = f"{here.iteration:,} iterations, and the bundle has {row['iteration']:,}"
        raise Conflict(f"run {run_id} is here already with {lengths}; {again}")
    return True
