"""The folder that `--out` fills: an unpacked bundle, with tables and descriptions for other programs at its top.

Runs are saved as they finish, under names that no other run has. Nothing that was there before is touched until
`bundle.json` has been replaced, in one step, by one that lists them.
"""

import filecmp
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from elude.core.errors import InputError
from elude.results.bundles.container import Folder
from elude.results.bundles.format import MANIFEST, RUN_FILES, RUNS_FOLDER, CellFacts, Manifest, SweepFacts
from elude.results.bundles.writing import manifest_entry
from elude.results.files.disk import PathName, made_folder, sync, write_files, writing_to
from elude.results.legacy import RUN_FILE, SWEEP_FILE
from elude.results.reading import Bundle
from elude.results.run import Result
from elude.results.sweep import Outcome, SweepResult, local_id
from elude.spec.model import Spec
from elude.spec.sweeps.plan import Sweep

BUFFER_BYTES = 2**16


def save_member(result: Result, outcome: Outcome, folder: Path) -> Outcome:
    """Saves a sweep's run in `Output.path`, from any process. The outcome that it returns says where."""
    return replace(outcome, saved_as=_save(result, folder))


def _save(result: Result, folder: Path) -> str:
    """A run's folder appears whole or not at all. One that is there already is mended where it differs."""
    run = result.bundled()
    target = folder.joinpath(RUNS_FOLDER, run.name)
    draft = target.with_name(f".{os.urandom(4).hex()}.part")
    with writing_to(target):
        try:
            draft.mkdir(parents=True)
            for name, pieces in run.files():
                with open(f"{draft}/{name}", "wb", BUFFER_BYTES) as file:  # noqa: PTH123 (a Path costs as much as the file)
                    file.writelines(pieces)
            if not target.exists():
                return draft.rename(target).name
            _, different, missing = filecmp.cmpfiles(draft, target, RUN_FILES, shallow=False)
            for name in different + missing:
                sync(draft / name)
                (draft / name).replace(target / name)
        finally:
            if draft.exists():
                shutil.rmtree(draft)
    return target.name


class Output:
    """Made before any work is done, so that a bad path costs none. With no path, it goes when its results do."""

    def __init__(self, out: PathName | None) -> None:
        self._kept = out is not None
        self.path = Path(tempfile.mkdtemp(prefix="elude-")) if out is None else made_folder(out)
        self._container = Folder(self.path)
        if out is None:
            weakref.finalize(self._container, _remove, self.path, os.getpid())
        self._listed()

    def add_run(self, result: Result) -> None:
        name, (sweep, members, earlier) = _save(result, self.path), self._listed()
        views = {
            "run.json": _indented(result.to_dict()),
            "events.json": _indented(result.events),
            "metrics.csv": result.encoded("csv"),
        }
        self._publish(Manifest(sweep=sweep, runs=[*members, name]), views, [name], earlier, [RUN_FILE])

    def add_sweep(self, sweep: Sweep, members: Sequence[Outcome]) -> SweepResult:
        members = [member if member.saved_as else self._save_failed(sweep, member) for member in members]
        cells = [CellFacts(label=cell.label, name=cell.name, settings=dict(cell.settings)) for cell in sweep.cells]
        facts = SweepFacts(name=sweep.name, spec=sweep.to_dict(), cells=cells, seeds=list(sweep.seeds))
        names = [member.saved_as for member in members]
        result = SweepResult(sweep, members, Bundle(self._container, Manifest(sweep=facts, runs=names)))
        if self._kept:
            earlier, earlier_names, single_runs = self._listed()
            earlier_places = product(earlier.seeds or (), range(len(earlier.cells))) if earlier else ()
            places = {(member.seed, member.cell) for member in members}
            replaced = [name for place, name in zip(earlier_places, earlier_names, strict=True) if place in places]
            old_files = [f"{RUNS_FOLDER}/{local_id(cell, seed)}.npz" for cell, seed in sweep.places()]
            views = {SWEEP_FILE: _indented(result.to_dict()), "table.csv": result.encoded("csv")}
            self._publish(Manifest(sweep=facts, runs=names + single_runs), views, names, replaced, old_files)
        return result

    def _save_failed(self, sweep: Sweep, member: Outcome) -> Outcome:
        spec = Spec.stored(sweep.cells[member.cell].stored(member.seed))
        return save_member(Result.failed(spec, member.error or ""), member, self.path)

    def _listed(self) -> tuple[SweepFacts | None, list[str], list[str]]:
        """The sweep that is here, its members, and the single run."""
        if not (self.path / MANIFEST).exists():
            return None, [], []
        try:
            manifest = Bundle(self._container).manifest
            if not all(name.startswith("seed-") for name in manifest.runs):
                raise InputError("it holds a bundle that was exported")
        except InputError as error:
            raise InputError(f"cannot save in {self.path}, so name another folder: {error}") from None
        return manifest.sweep, manifest.members, manifest.single_runs

    def _publish(
        self,
        manifest: Manifest,
        views: Mapping[str, Iterable[bytes]],
        saved: Iterable[str],
        replaced: Iterable[str],
        old_files: Iterable[str],
    ) -> None:
        """`replaced` are the runs whose place the `saved` ones take, and `old_files` those from before 0.3.0."""
        runs = self.path / RUNS_FOLDER
        needless = [runs / name for name in set(replaced) - set(manifest.runs)]
        needless += [self.path / name for name in old_files if (self.path / name).is_file()]
        with writing_to(self.path):
            if needless:  # waiting for the disk costs more than a short run, and only now could a power cut lose work
                for path in [*(runs / name / file for name in saved for file in (*RUN_FILES, "")), runs]:
                    sync(path)
            files = {MANIFEST: manifest_entry(manifest)[1], **views}
            write_files({self.path / name: pieces for name, pieces in files.items()})
            if needless:
                sync(self.path)
        for path in needless:
            with suppress(OSError):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _indented(content: object) -> list[bytes]:
    return [json.dumps(content, indent=2).encode(), b"\n"]


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child collects its copy of the result too
        shutil.rmtree(folder, ignore_errors=True)
