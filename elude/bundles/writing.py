"""Writing a bundle as a stream."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import orjson

from elude.bundles.format import MANIFEST, RUN_FILES, Manifest, MiB, RunFacts, path_of
from elude.contracts import Columns, Json
from elude.files.packing import Entry, npy, zipped
from elude.files.strategy_files import Strategies, strategy_arrays
from elude.runs.result import Result
from elude.state import pack


@dataclass(frozen=True)
class BundledRun:
    facts: RunFacts
    metrics: Iterable[Columns]
    """In consecutive parts."""
    events: Iterable[Json]
    strategies: Strategies
    checkpoint: bytes | None


def write_bundle(manifest: Manifest, runs: Iterable[BundledRun], compress: bool = True) -> Iterator[bytes]:
    first: Entry = (MANIFEST, [manifest.model_dump_json().encode()])
    entries = ((path_of(run.facts.id, name), pieces) for run in runs for name, pieces in _files(run))
    return zipped(chain([first], entries), compress)


def _files(run: BundledRun) -> Iterator[Entry]:
    facts = run.facts
    rows = (np.stack([part[name] for name in facts.columns], axis=1) for part in run.metrics)
    yield "run.json", [facts.model_dump_json().encode()]
    yield "metrics.npy", npy("<f8", (facts.iteration, len(facts.columns)), rows)
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    yield "events.jsonl", (orjson.dumps(event, option=options) for event in run.events)
    yield from zip(("strategy_iterations.npy", "strategies.npy"), strategy_arrays(run.strategies), strict=True)
    yield "checkpoint.npz", [run.checkpoint or b""]


def repacked(folder: Path) -> Iterator[bytes]:
    """The bundle that was unpacked into this folder, as some browsers do with every download."""
    files = [folder / MANIFEST, *(file for file in sorted(folder.glob(path_of("*", "*"))) if file.name in RUN_FILES)]
    return zipped(((file.relative_to(folder).as_posix(), _pieces_of(file)) for file in files), compress=True)


def _pieces_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(MiB):
            yield piece


def bundle_of(result: Result, compress: bool = True) -> Iterator[bytes]:
    """A result that no server has seen gets an id from its content, so it too is imported only once."""
    run = bundled(result, result.id or id_from("a", result.spec.to_dict(), result.digest))
    return write_bundle(Manifest(runs=[run.facts.id]), [run], compress)


def id_from(letter: str, *content: object) -> str:
    return letter + hashlib.sha256(orjson.dumps(content)).hexdigest()[:11]


def bundled(result: Result, run_id: str) -> BundledRun:
    finished, planned = result.status == "finished", result.description.iterations
    facts = RunFacts.model_validate(
        {
            name: getattr(result, name)
            for name in ("status", "error", "iteration", "engine_version", "versions", "platform")
        }
        | {"description": result.description_to_store()}
        | {"id": run_id, "name": result.spec.name, "owner": "", "created": time.time(), "spec": result.spec.to_dict()}
        | {"iterations": result.iteration if finished else max(planned, result.iteration)}
        | {"columns": [name for name in result.metrics if name != "iteration"]}
        | {name: getattr(result, name) if finished else None for name in ("digest", "summary")}
    )
    checkpoint = pack(result.state) if result.state else None
    return BundledRun(facts, [result.metrics], result.events, Strategies.of(result.strategies), checkpoint)
