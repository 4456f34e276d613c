"""A bundle's files as streams, from plain data."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson

from elude.core.contracts import Columns, Json
from elude.results.bundles import format as layout
from elude.results.bundles.format import MANIFEST, RUN_FILES, Manifest, SweepFacts, path_of
from elude.results.files.packing import Entry, npy, zipped
from elude.results.files.strategies import Strategies, strategy_arrays

LARGEST_TO_COMPRESS = {
    "json": layout.ALLOWED_DOCUMENT // layout.BYTES_PER_CONTAINER,
    "npz": layout.ALLOWED_CHECKPOINT,
}
"""By ending, for the files that are read whole. Larger ones might pack too tightly for a reader to accept them."""


@dataclass(frozen=True)
class BundledRun:
    facts: Json
    """As `RunFacts` reads them."""
    metrics: Iterable[Columns]
    """In consecutive parts."""
    events: Iterable[Json]
    strategies: Strategies
    checkpoint: bytes

    @cached_property
    def document(self) -> bytes:
        return as_json(self.facts)

    @cached_property
    def name(self) -> str:
        """Its id on a server. Otherwise it comes from the content, so one run never takes the place of another."""
        return self.facts["id"] or f"seed-{self.facts['spec']['seed']}-{hashlib.sha256(self.document).hexdigest()[:16]}"

    def files(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        columns = self.facts["columns"]
        rows = (np.stack([part[name] for name in columns], axis=1) for part in self.metrics)
        metrics = npy("<f8", (self.facts["iteration"], len(columns)), rows)
        events = (as_json(event, orjson.OPT_APPEND_NEWLINE) for event in self.events)
        contents = ([self.document], metrics, events, *strategy_arrays(self.strategies), [self.checkpoint])
        return zip(RUN_FILES, contents, strict=True)


def write_bundle(runs: Iterable[BundledRun], sweep: SweepFacts | None = None, compress: bool = True) -> Iterator[bytes]:
    def entries() -> Iterator[Entry]:
        names = []
        for run in runs:
            names.append(run.name)
            sizes = {"run.json": len(run.document), "checkpoint.npz": len(run.checkpoint)}
            for file, pieces in run.files():
                yield entry(path_of(run.name, file), pieces, sizes.get(file, 0), compress)
        yield manifest_entry(Manifest(sweep=sweep, runs=names), compress)

    return zipped(entries())


def entry(name: str, pieces: Iterable[bytes], size: int, compress: bool) -> Entry:
    return name, pieces, compress and size <= LARGEST_TO_COMPRESS.get(name.rpartition(".")[2], size)


def manifest_entry(manifest: Manifest, compress: bool = False) -> Entry:
    document = manifest.model_dump_json().encode()
    return entry(MANIFEST, [document], len(document), compress)


def as_json(content: object, option: int = 0) -> bytes:
    """Strict JSON, also of what a plug-in reports."""
    return orjson.dumps(content, _plain, option | orjson.OPT_NON_STR_KEYS)


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else value.tolist()
