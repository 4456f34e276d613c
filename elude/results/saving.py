"""One run's place in a folder from `--out`. Its name comes from its identity and seed, so it is found again."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from elude.core.contracts import Json
from elude.core.stopping import tidying_before_death
from elude.core.version import PLATFORM
from elude.results.bundles.container import BadBundle, Folder
from elude.results.bundles.format import REPLACED_FOLDER, RUN_FILES, path_of, unfinished_path_of
from elude.results.bundles.writing import BundledRun, as_json, write_bundle
from elude.results.files.disk import draft_beside, write_file, writing_to
from elude.results.reading import SavedRun, unfinished_run
from elude.results.run import Result
from elude.spec.identity import Sources
from elude.spec.model import Labels, Spec

BUFFER_BYTES = 2**16


@dataclass(frozen=True, slots=True)
class RunFiles:
    """A finished run is a folder, and an unfinished one a zip file, which is easier to replace."""

    folder: Folder
    name: str
    sources: Sources
    resumable: bool = True
    """Whether a run is saved on its way too."""

    @classmethod
    def of(cls, folder: Folder, identity: str, seed: int, sources: Sources, resumable: bool = True) -> Self:
        return cls(folder, f"seed-{seed}-{identity}", sources, resumable)

    @property
    def path(self) -> Path:
        return self.folder.path / path_of(self.name, "")

    @property
    def unfinished_path(self) -> Path:
        return self.folder.path / unfinished_path_of(self.name)

    def finished(self, labels: Json) -> SavedRun | None:
        """The run, under these labels, if it can be reused. Anything else that has its name is set aside."""
        if not self.path.exists():
            return None
        with suppress(BadBundle):
            run = SavedRun(self.folder, self.name)
            # A power cut may leave files short. Waiting for the disk would cost more than a short run.
            whole = run.facts.size == sum(map(run.size_of, RUN_FILES[1:]))
            if whole and _same_bits_here(run):
                return run if _labels_in(run.facts.spec) == _labels_in(labels) else self._relabelled(run, labels)
        self.set_aside()
        return None

    def _relabelled(self, run: SavedRun, labels: Json) -> SavedRun:
        spec = run.facts.spec | _labels_in(labels)
        facts = self.folder.json(path_of(self.name, "run.json")) | {"spec": spec, "name": Spec.stored(spec).name}
        write_file([as_json(facts)], self.path / "run.json", durable=False)
        return SavedRun(self.folder, self.name)

    def unfinished(self) -> Result | None:
        """What an earlier try left, if it can be carried on here."""
        with suppress(BadBundle):
            if (run := unfinished_run(self.folder, self.name)) and run.facts.iteration and _same_bits_here(run):
                run.check_whole()
                return run.result()
        return None

    def set_aside(self) -> None:
        target = self.folder.path / REPLACED_FOLDER / f"{self.name}-{os.urandom(4).hex()}"
        with writing_to(target), suppress(FileNotFoundError):
            if self.path.exists():
                target.parent.mkdir(exist_ok=True)
                self.path.rename(target)
            self.unfinished_path.unlink()

    def save(self, result: Result) -> int:
        """Gives the number of bytes."""
        with tidying_before_death():
            if result.status == "finished":
                return self.save_whole(result.bundled())
            pieces = list(write_bundle([result.bundled()], compress=False))
            write_file(pieces, self.unfinished_path, durable=bool(result.state))
            return sum(map(len, pieces))

    def save_failure(self, spec: Spec, error: str) -> None:
        """It keeps its checkpoint, for the next try."""
        failed = Result.failed(spec, error)
        self.save(replace(self.unfinished() or failed, status="failed", error=failed.error, sources=self.sources))

    def save_whole(self, run: BundledRun) -> int:
        """The folder appears in one step. If another process has just saved the same run, that stays."""
        draft, size = draft_beside(target := self.path), 0
        with writing_to(target):
            try:
                draft.mkdir()
                size = sum(_write(f"{draft}/{name}", pieces) for name, pieces in [*run.files()][1:])
                _write(f"{draft}/{RUN_FILES[0]}", [as_json(run.facts | {"size": size})])
                draft.rename(target)
            except BaseException as error:
                shutil.rmtree(draft, ignore_errors=True)
                if not (isinstance(error, OSError) and target.is_dir()):
                    raise
            self.unfinished_path.unlink(missing_ok=True)
        return size


def _write(path: str, pieces: Iterable[bytes]) -> int:
    with open(path, "wb", BUFFER_BYTES) as file:  # noqa: PTH123 (a Path costs as much as the file)
        return sum(map(file.write, pieces))


def _same_bits_here(run: SavedRun) -> bool:
    return run.facts.platform == PLATFORM or bool(run.stored_description and run.stored_description.portable)


def _labels_in(spec: Json) -> Json:
    return {name: spec[name] for name in (*Labels.model_fields, "fan_out")}
