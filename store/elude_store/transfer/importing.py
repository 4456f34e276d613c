"""Taking up a bundle: all of it or nothing, and nothing twice. Runs keep their ids, by which they are known again."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import orjson
from sqlalchemy import Connection, select

from elude.bundles.container import damaged
from elude.bundles.format import Manifest
from elude.bundles.reading import Bundle, Contents, check_usable
from elude.contracts import Json
from elude.errors import InputError
from elude.spec.yaml_text import check_size
from elude.sweeps.plan import Sweep
from elude_store import runs as run_queries
from elude_store import sweeps as sweep_queries
from elude_store.database import Database
from elude_store.errors import Conflict
from elude_store.tables import runs, sweeps
from elude_store.transfer.arrival import arrival

KEPT = {"id", "created", "started", "ended", "seconds", "status", "error", "iteration", "iterations"}
KEPT |= {"engine_version", "platform", "digest"}


@dataclass(frozen=True)
class Imported:
    sweep: str | None
    runs: list[str]
    added: int
    """The others were here already."""


def import_bundle(database: Database, bundle: Bundle, importer: str, keep_submitters: bool) -> Imported:
    """Checks everything before it stores anything."""
    manifest = bundle.manifest
    checked, seeds = {}, []
    for result in bundle.results():
        check_usable(result)
        summary = result.summary if result.status == "finished" else None
        derived = {"spec": result.spec.to_dict(), "summary": summary, "portable": result.description.portable}
        derived["description"] = result.description_to_store()
        checked[result.id] = zlib.compress(_as_json(derived), 1)  # there may be 20,000 of them
        seeds.append(result.spec.seed)
    _check_sweep(manifest, seeds)

    def submitter(name: str) -> str:
        return name if name and keep_submitters else importer

    with arrival(database) as arriving:
        connection = arriving.connection
        sweep = manifest.sweep
        known_sweep = bool(sweep and connection.scalar(select(sweeps.c.id).where(sweeps.c.id == sweep.id)))
        if sweep and not known_sweep:
            spec = sweep.spec | {sweep_queries.CELLS: [cell.model_dump() for cell in sweep.cells]}
            values = sweep.model_dump(include={"id", "name", "created"}) | {"owner": submitter(sweep.owner)}
            arriving.add_sweep(values | {"spec": spec})
        added = 0
        for position, run_id in enumerate(manifest.runs):
            contents = bundle.contents(run_id)
            row = _row(contents, orjson.loads(zlib.decompress(checked[run_id])), submitter(contents.facts.owner))
            if sweep:
                row |= {"sweep_id": sweep.id, "cell": position % len(sweep.cells), "position": position}
            if not _is_here(connection, row, known_sweep):
                arriving.add_run(row, contents.block, contents.checkpoint)
                added += 1
    return Imported(sweep.id if sweep else None, manifest.runs, added)


def _as_json(content: Json) -> bytes:
    try:
        return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)
    except TypeError as error:
        raise damaged(error) from None


def _check_sweep(manifest: Manifest, seeds: list[int]) -> None:
    if not manifest.sweep:
        return
    try:
        check_size(manifest.sweep.spec)
        plan = Sweep.stored(manifest.sweep.spec, [(cell.label, cell.settings) for cell in manifest.sweep.cells])
    except InputError as error:
        raise damaged(f"the sweep's spec: {error}") from None
    if [seed for _, seed in plan.places()] != seeds:
        raise damaged("its runs are not those of its sweep")


def _row(contents: Contents, checked: Mapping[str, Json], submitter: str) -> Json:
    facts = contents.facts
    row = run_queries.new_row(checked["spec"], facts.iterations, submitter, facts.versions)
    row |= run_queries.label_values(facts.id, checked["spec"], facts.name)
    row |= facts.model_dump(include=KEPT) | {**checked, "turn": None}
    # An import starts no work by itself: the run may well be going on where it came from.
    held = {"status": "paused"} if facts.status in run_queries.ACTIVE else {}
    return row | held | {"column_names": facts.columns if facts.iteration else None}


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
