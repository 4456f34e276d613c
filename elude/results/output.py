"""The folder that `--out` fills: an unpacked bundle, with tables and descriptions for other programs at its top.

`bundle.json` lists the latest sweep and the latest single run, finished or not. No run is ever deleted or written over,
and all shards of a sweep write the same list, so processes share a folder with no lock.
"""

import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Self

from elude.core.errors import InputError
from elude.core.sources.files import hash_of
from elude.results import legacy
from elude.results.bundles.container import Folder
from elude.results.bundles.format import MANIFEST, RUNS_FOLDER, SWEEPS_FOLDER, CellFacts, Manifest, RunFacts, SweepFacts
from elude.results.files.disk import PathName, made_folder, remove_abandoned_drafts, write_file, write_files, writing_to
from elude.results.reading import Bundle, SavedRun
from elude.results.run import Result
from elude.results.saving import RunFiles
from elude.results.sweep import Outcome, SweepResult
from elude.spec.identity import Sources, identity_key
from elude.spec.model import Spec, versions_here
from elude.spec.sweeps.plan import Sweep

RUN_VIEWS, SWEEP_VIEWS = ("run.json", "events.json", "metrics.csv"), (legacy.SWEEP_FILE, "table.csv")
SEED_FILE = "seed.txt"

Place = tuple[int, int]
"""A member's cell and seed."""


def drawn_seed(out: PathName) -> int | None:
    """The one that a spec with no seed was given in this folder."""
    try:
        return int(Path(out, SEED_FILE).expanduser().read_bytes())
    except (OSError, ValueError):
        return None


def keep_drawn_seed(out: PathName, seed: int) -> None:
    write_file([b"%d\n" % seed], made_folder(out) / SEED_FILE)


class Output:
    """Made before any work is done, so that a bad path costs none. With no path, it goes when its results do."""

    def __init__(self, out: PathName | None) -> None:
        self.kept = out is not None
        self.path = Path(tempfile.mkdtemp(prefix="elude-")) if out is None else made_folder(out)
        self._folder = Folder(self.path)
        if out is None:
            self._remove = weakref.finalize(self._folder, _remove, self.path, os.getpid())
        try:
            self._listed()
            made_folder(self.path, RUNS_FOLDER)
            if not (self.path / MANIFEST).exists():
                self._adopt(legacy.bundles_in(self.path))
        except InputError as error:
            raise InputError(f"cannot save in {self.path}, so name another folder: {error}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if self.kept:
            for folder in (self.path, self.path / RUNS_FOLDER, self.path / SWEEPS_FOLDER):
                remove_abandoned_drafts(folder)
        elif error:
            self._remove()

    def files_of_run(self, spec: Spec, sources: Sources) -> RunFiles:
        self._refuse_other_files(RUN_VIEWS)
        return RunFiles.of(self._folder, identity_key(spec.to_dict(), spec.versions, sources), spec.seed, sources)

    def list_run(self, files: RunFiles, finished: Result | None = None) -> None:
        sweep, earlier = self._listed()
        if finished or earlier != [files.name]:
            contents = finished and (_json(finished.to_dict()), _json(finished.events), finished.encoded("csv"))
            self._publish(sweep, [files.name], RUN_VIEWS, contents or ())

    def begin_sweep(self, sweep: Sweep, sources: list[Sources]) -> dict[Place, RunFiles]:
        """Lists it, so that it can be read from now on. `sources` are those of its cells."""
        self._refuse_other_files(SWEEP_VIEWS)
        specs = [cell.stored(sweep.seeds[0]) for cell in sweep.cells]
        versions = list(map(versions_here, specs))
        keys = list(map(identity_key, specs, versions, sources))
        members = {
            (cell, seed): RunFiles.of(self._folder, keys[cell], seed, sources[cell], self.kept)
            for cell, seed in sweep.places()
        }
        cells = [CellFacts(label=cell.label, name=cell.name, settings=dict(cell.settings)) for cell in sweep.cells]
        self._plan = Manifest(
            sweep=SweepFacts(name=sweep.name, spec=sweep.to_dict(), cells=cells, seeds=list(sweep.seeds)),
            runs=[files.name for files in members.values()],
            planned=list(
                map(RunFacts.not_begun, specs, [cell.iterations[0] for cell in sweep.cells], versions, sources)
            ),
        )
        earlier, runs = self._listed()
        if self.kept and not (earlier and earlier.model_dump() == self._plan.model_dump()):
            self._publish(self._plan, runs, SWEEP_VIEWS, ())
        return members

    def end_sweep(self, sweep: Sweep, outcomes: Mapping[Place, Outcome]) -> SweepResult:
        """Members with no outcome are other shards', and are taken as they stand. The last to end writes the tables."""
        bundle = Bundle(self._folder, self._plan)
        members = [
            outcomes.get(place) or Outcome.of(bundle.run(name), place[0], name)
            for place, name in zip(sweep.places(), self._plan.runs, strict=True)
        ]
        result = SweepResult(sweep, members, bundle)
        if self.kept and result.status != "paused":
            self._publish(self._plan, self._listed()[1], SWEEP_VIEWS, (_json(result.to_dict()), result.encoded("csv")))
        return result

    def _listed(self) -> tuple[Manifest | None, list[str]]:
        """The sweep that is here, and the single run."""
        parts = Bundle(self._folder).parts() if (self.path / MANIFEST).exists() else []
        if not all(name.startswith("seed-") for part in parts for name in part.manifest.runs):
            raise InputError("it holds a bundle that was exported")
        sweeps, runs = ([part.manifest for part in parts if bool(part.manifest.sweep) == is_so] for is_so in (1, 0))
        return sweeps[0] if sweeps else None, runs[0].runs if runs else []

    def _refuse_other_files(self, views: Iterable[str]) -> None:
        if (taken := [name for name in views if (self.path / name).exists()]) and not (self.path / MANIFEST).exists():
            raise InputError(
                f"cannot save in {self.path}, so name another folder: its {taken[0]} would be written over"
            )

    def _publish(
        self, sweep: Manifest | None, runs: list[str], views: Iterable[str], contents: Iterable[Iterable[bytes]]
    ) -> None:
        """Views with no contents are of other work, and go."""
        manifest = sweep.model_copy(update={"runs": sweep.runs + runs}) if sweep else Manifest(runs=runs)
        files = {self.path / MANIFEST: [manifest.model_dump_json().encode()]}
        if sweep:  # a later sweep takes its place in the list, and this keeps it
            plan = sweep.model_dump_json().encode()
            if not (copy := made_folder(self.path, SWEEPS_FOLDER) / f"{hash_of(plan)}.json").exists():
                files = {copy: [plan]} | files
        written = dict(zip(paths := [self.path / name for name in views], contents, strict=False))
        write_files(files | written)
        for path in set(paths) - set(written):
            with writing_to(path):
                path.unlink(missing_ok=True)

    def _adopt(self, bundles: list[Bundle]) -> None:
        """Copies what 0.2.0 saved here into the present layout. Its own files stay."""
        sweep, runs = None, list[str]()
        for bundle in bundles:
            names = list(map(self._adopted, bundle.runs()))
            if bundle.manifest.sweep:
                sweep = Manifest(sweep=bundle.manifest.sweep, runs=names)
            elif (self.path / legacy.RUN_FILE).exists() and not runs:
                runs = names
        if sweep or runs:
            self._publish(sweep, runs, (), ())

    def _adopted(self, run: SavedRun) -> str:
        """0.2.0 recorded no source and named some platforms alike, so only its portable built-in runs are reused."""
        files, spec = RunFiles(self._folder, run.name, {}), run.spec
        if run.status == "finished" and spec.usable and spec.is_ours and spec.portable:
            key = identity_key(spec.validated.to_dict(), run.versions, {}, run.engine_version)
            files = RunFiles.of(self._folder, key, spec.seed, {})
        files.save_whole(run.result().bundled())
        return files.name


def _json(content: object) -> list[bytes]:
    return [json.dumps(content, indent=2).encode(), b"\n"]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child collects its copy of the result too
        shutil.rmtree(folder, ignore_errors=True)
