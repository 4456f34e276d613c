"""Reading a bundle, and checking that what it holds is whole. Any fault raises `BadBundle`."""
# mypy: disable-error-code="override"
# The parts that a `Run` holds are read here, as cached properties.

import io
import json
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import IO, Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from elude.core.contracts import Block, Columns, Floats, Json
from elude.core.metrics import digest_of_parts
from elude.core.state import ARRAY, State, unpack
from elude.core.validation import explained
from elude.results.bundles import format as layout
from elude.results.bundles.container import (
    MOST_RECORDS_PER_PART,
    BadBundle,
    Container,
    Folder,
    Memory,
    MissingFile,
    Zip,
    check_json_room,
    check_room,
    damaged,
    not_a_bundle,
    open_zip,
)
from elude.results.bundles.format import MANIFEST, RUN_FILES, Manifest, RunFacts, path_of, unfinished_path_of
from elude.results.bundles.writing import BundledRun, entry, manifest_entry
from elude.results.files.packing import Entry, zipped
from elude.results.files.strategies import Strategies
from elude.results.run import Result
from elude.spec.description import Run
from elude.spec.model import Spec

Model = TypeVar("Model", bound=BaseModel)
NO_ROWS = np.empty((0, 1))


class SavedRun(Run):
    """A run in a bundle. Beyond `run.json`, each part is read when first asked for. That needs none of its kinds."""

    def __init__(self, container: Container, name: str) -> None:
        self._container, self.name, self._folder = container, name, path_of(name, "")
        self.facts = facts = _valid(RunFacts, container.json(self._folder + "run.json"), self._folder + "run.json")
        self.spec, self.status, self.id, self.error = Spec.stored(facts.spec), facts.status, facts.id, facts.error
        self.engine_version, self.versions, self.digest = facts.engine_version, facts.versions, facts.digest
        self.stored_summary, self.stored_description, self.sources = facts.summary, facts.description, facts.sources

    @property
    def column_names(self) -> list[str]:
        return self.facts.columns

    @cached_property
    def metrics(self) -> Columns:
        # Until the file has shown that it is as long as the run says, nothing is set aside for it.
        parts = self._metric_blocks()
        first = [next(parts)] if self.facts.iteration else []
        values = np.empty((len(self.column_names), self.facts.iteration))
        for block in chain(first, parts):
            values[:, block.first - 1 : block.last] = block.rows.T
        self._check_digest([values.T])
        return {"iteration": np.arange(1, values.shape[1] + 1)} | dict(zip(self.column_names, values, strict=True))

    @cached_property
    def events(self) -> list[Json]:
        return [event for block in self._event_blocks() for event in block.events]

    @cached_property
    def strategies(self) -> dict[int, Floats]:
        return dict(chain.from_iterable(block.strategies.items() for block in self._strategy_blocks()))

    @cached_property
    def checkpoint(self) -> bytes:
        return self._container.read(self._folder + "checkpoint.npz", layout.ALLOWED_CHECKPOINT)

    @cached_property
    def state(self) -> State | None:
        return self._unpacked()

    def part_of_state(self, keys: Sequence[str]) -> State:
        return self._unpacked(keys) or {}

    def _unpacked(self, keys: Sequence[str] | None = None) -> State | None:
        if not self.checkpoint:
            return None
        try:
            return _state_of(self.checkpoint, self._container.sizes(self._folder + "checkpoint.npz")[1], keys)
        except Exception as error:  # zipfile, NumPy and json each have their own ways to refuse
            raise damaged(f"the checkpoint of run {self.name}: {error}") from None

    def result(self) -> Result:
        """All of it, in memory."""
        kept = (
            "status",
            "id",
            "engine_version",
            "versions",
            "sources",
            "error",
            "stored_summary",
            "stored_description",
        )
        parts = (self.spec, self.metrics, self.events, self.strategies, self.state)
        return Result(*parts, platform=self.facts.platform, **{name: getattr(self, name) for name in kept})

    def size_of(self, file: str) -> int:
        return self._container.sizes(self._folder + file)[0]

    def entries(self, compress: bool) -> Iterator[Entry]:
        """Its files, for a zip file."""
        for file in RUN_FILES:
            pieces = self._container.pieces(self._folder + file)
            yield entry(path_of(self.name, file), pieces, self.size_of(file), compress)

    def blocks(self) -> Iterator[Block]:
        """Its metrics, events and strategies in parts, so that memory does not grow with the run."""
        return chain(self._metric_blocks(), self._event_blocks(), self._strategy_blocks())

    def check_whole(self) -> None:
        """Reads all of it once, and checks what a server relies on."""
        self._check_digest(block.rows for block in self._metric_blocks())
        count = 0
        for count, event in enumerate(chain.from_iterable(block.events for block in self._event_blocks()), 1):
            shaped = isinstance(event, dict) and [type(event.get(key)) for key in ("id", "iteration", "kind")]
            if shaped != [int, int, str] or event["id"] != count or not 1 <= event["iteration"] <= self.facts.iteration:
                raise damaged(f"event {count} of run {self.name} does not fit the run")
        for _ in self._strategy_blocks():
            pass
        counted = [(self.state or {}).get(key, 0) for key in ("iteration", "event_count")]
        if list(map(type, counted)) != [int, int] or counted != [self.facts.iteration, count]:
            raise damaged(f"the checkpoint of run {self.name} belongs to other metrics")

    def check_room_to_sum_up(self) -> None:
        """A run that comes with no description is summed up afresh, which takes all of it into memory."""
        sizes = [self._container.sizes(self._folder + file) for file in RUN_FILES]
        unpacked, packed = map(sum, zip(*sizes, strict=True))
        check_room(f"run {self.name}", unpacked, layout.ALLOWED_TO_SUM_UP + layout.GROWTH_IN_MEMORY * packed)

    def _check_digest(self, parts: Iterable[Floats]) -> None:
        digest = digest_of_parts(
            self.column_names, (dict(zip(self.column_names, rows.T, strict=True)) for rows in parts)
        )
        if self.digest and digest != self.digest:
            raise damaged(f"the metrics of run {self.name} do not have its digest")

    def _metric_blocks(self) -> Iterator[Block]:
        first = 1
        for rows in self._container.rows(
            self._folder + "metrics.npy", "<f8", self.facts.iteration, len(self.column_names)
        ):
            yield Block(first, rows)
            first += len(rows)

    def _event_blocks(self) -> Iterator[Block]:
        return (Block(1, NO_ROWS, events) for events in self._container.json_lines(self._folder + "events.jsonl"))

    def _strategy_blocks(self) -> Iterator[Block]:
        count, last = 0, 0
        for part in self._moments():
            if np.any(np.diff(part.clip(0), prepend=last, append=self.facts.iteration + 1) < 1):
                raise damaged(f"the strategies of run {self.name} do not fit its iterations")
            count, last = count + len(part), part[-1]
        moments = chain.from_iterable(part.tolist() for part in self._moments())
        for rows in self._container.rows(self._folder + "strategies.npy", "<f8", count, None):
            for start in range(0, len(rows), MOST_RECORDS_PER_PART):
                part = rows[start : start + MOST_RECORDS_PER_PART]
                yield Block(1, NO_ROWS, strategies={next(moments): row for row in part})

    def _moments(self) -> Iterator[Any]:
        return self._container.rows(self._folder + "strategy_iterations.npy", "<i8", None)


class Bundle:
    def __init__(self, source: Container | IO[bytes], manifest: Manifest | None = None) -> None:
        """Given a `manifest`, it holds what that lists."""
        self.container = source if isinstance(source, Container) else Zip(source)
        self.manifest = manifest or manifest_in(self.container)

    @classmethod
    def owning(cls, file: IO[bytes]) -> "Bundle":
        """Closes the file once nothing reads from it any more."""
        try:
            bundle = cls(file)
        except BaseException:
            file.close()
            raise
        weakref.finalize(bundle.container, file.close)
        return bundle

    @classmethod
    def of(cls, pieces: Iterable[bytes]) -> "Bundle":
        """Keeps a zip file that arrives in pieces in a temporary file."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        file.writelines(pieces)
        return cls.owning(file)

    def parts(self) -> list["Bundle"]:
        """A folder may hold a sweep and a single run. These hold one or the other."""
        whole = self.manifest
        parts = [whole.model_copy(update={"runs": whole.members})] if whole.sweep else []
        parts += [Manifest(runs=whole.single_runs)] if whole.single_runs else []
        return [Bundle(self.container, part) for part in parts]

    def run(self, name: str) -> SavedRun:
        """In a folder from `--out`, it may be unfinished or not have begun."""
        try:
            return SavedRun(self.container, name)
        except MissingFile:
            if found := unfinished_run(self.container, name) or self._not_begun(name):
                return found
            raise

    def _not_begun(self, name: str) -> SavedRun | None:
        sweep, planned = self.manifest.sweep, self.manifest.planned
        if not (sweep and sweep.seeds and planned and name in self._places):
            return None
        turn, cell = divmod(self._places[name], len(planned))
        own = {"seed": sweep.seeds[turn], "name": f"{sweep.cells[cell].name[:170]}, seed {sweep.seeds[turn]}"}
        facts = planned[cell].model_dump() | {"spec": planned[cell].spec | own}
        files = BundledRun(facts, (), (), Strategies.of({}), b"").files()
        return SavedRun(Memory({path_of(name, file): b"".join(pieces) for file, pieces in files}), name)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.manifest.members)}

    def runs(self) -> Iterator[SavedRun]:
        """One at a time, so memory follows the largest and not their sum."""
        return map(self.run, self.manifest.runs)

    def members(self) -> Iterator[SavedRun]:
        """Those of its sweep, which must have every cell on the same distinct seeds."""
        cells, seeds = len(self.manifest.sweep.cells) if self.manifest.sweep else 1, dict[int, int]()
        for place, run in enumerate(map(self.run, self.manifest.members)):
            if seeds.setdefault(run.spec.seed, place // cells) != place // cells or len(seeds) != 1 + place // cells:
                raise damaged("its runs are not those of its sweep")
            yield run

    def packed(self, compress: bool = True) -> Iterator[bytes]:
        """As a zip file."""
        entries = (each for name in dict.fromkeys(self.manifest.runs) for each in self.run(name).entries(compress))
        return zipped(chain(entries, [manifest_entry(self.manifest.model_copy(update={"planned": []}), compress)]))


def unfinished_run(container: Container, name: str) -> SavedRun | None:
    """Only a folder is asked: a zip file inside another would escape the limits on unpacking."""
    if not isinstance(container, Folder):
        return None
    try:
        run = next(Bundle.owning((container.path / unfinished_path_of(name)).open("rb")).runs())
    except FileNotFoundError:
        return None
    run.name = name
    return run


def _state_of(checkpoint: bytes, packed_bytes: int, keys: Sequence[str] | None) -> State:
    """A checkpoint is a zip file too, and must not grow when it is read."""
    entries = open_zip(io.BytesIO(checkpoint)).infolist()
    compressed = any(entry.compress_type != zipfile.ZIP_STORED for entry in entries)
    if compressed or sum(entry.file_size for entry in entries) > len(checkpoint):
        raise ValueError("it is compressed")
    with np.load(io.BytesIO(checkpoint), allow_pickle=False) as arrays:
        outline = arrays["outline"].tobytes()
    check_json_room("it", outline, layout.ALLOWED_DOCUMENT + layout.GROWTH_IN_MEMORY * packed_bytes)
    named: list[str] = []
    json.loads(outline, object_hook=lambda node: named.append(node[ARRAY]) if ARRAY in node else None)
    if sorted(named) != sorted(map(str, range(len(entries) - 1))):
        raise ValueError("it does not name each of its arrays once")
    return dict(unpack(checkpoint, keys))


def manifest_in(container: Container, name: str = MANIFEST) -> Manifest:
    head = container.json(name)
    if not isinstance(head, dict) or head.get("format") != layout.FORMAT:
        raise not_a_bundle("")
    if type(version := head.get("version")) is int and version > layout.VERSION:
        raise BadBundle(f"this bundle has version {version} and this elude reads {layout.VERSION}; upgrade elude")
    return _valid(Manifest, head, name)


def _valid(model: type[Model], data: Any, name: str) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(f"{name}: {'.'.join(map(str, fault['loc']))} {explained(fault)}") from None
