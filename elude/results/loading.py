"""The results that a path names."""

from pathlib import Path
from typing import Any

from elude.core.errors import InputError
from elude.results import baselines, legacy
from elude.results.bundles.container import Folder
from elude.results.bundles.format import MANIFEST, RUNS_FOLDER, SWEEPS_FOLDER, Manifest, path_of
from elude.results.files.disk import PathName
from elude.results.files.formats import BASELINE_SUFFIXES
from elude.results.legacy import RUN_FILE, SWEEP_FILE
from elude.results.merging import merged
from elude.results.reading import Bundle, manifest_in
from elude.results.run import Result
from elude.results.sweep import SweepResult


def load_result(path: PathName, *more: PathName) -> Any:
    """The `Result` or `SweepResult` in a folder that `--out` wrote or in a bundle, or one of a folder's `runs`.

    Several of these are taken as one study, and so is a CSV file of other tools' results.
    """
    paths = [Path(each).expanduser() for each in (path, *more)]
    if more:
        return merged([bundle for each in paths for bundle in bundles_at(each)])
    bundle = _only_bundle(paths[0])
    if bundle.manifest.sweep:
        return SweepResult.of(bundle)
    alone = len(bundle.manifest.runs) == 1 and paths[0].suffix.lower() not in BASELINE_SUFFIXES
    return next(bundle.runs()).result() if alone else merged([bundle])


def load_run(path: Path) -> Result:
    if (bundle := _only_bundle(path)).manifest.sweep:
        raise InputError(f"{path} holds a sweep; name one of its runs, such as {path / RUNS_FOLDER / 'cell-0-seed-1'}")
    if len(bundle.manifest.runs) > 1:
        raise InputError(f"{path} holds several runs; name one of them, in runs/ once it is unpacked")
    return next(bundle.runs()).result()


def _only_bundle(path: Path) -> Bundle:
    if len(bundles := bundles_at(path)) > 1:
        raise InputError(f"{path} holds both a run and a sweep; name {path / 'run.json'} or {path / SWEEP_FILE}")
    return bundles[0]


def bundles_at(path: Path) -> list[Bundle]:
    """Each holds a sweep, or single runs."""
    if (path / "metrics.npy").is_file():
        return [Bundle(Folder(path, path_of("run", "")), Manifest(runs=["run"]))]
    if path.name == RUNS_FOLDER and path.is_dir() and not (path / RUNS_FOLDER).is_dir():
        return [loose_runs(path.parent)]
    if path.is_dir():
        found = [*filter(None, [_sweep_in(path), _runs_in(path)])]
    elif path.suffix.lower() in BASELINE_SUFFIXES:
        found = [baselines.bundle_of_baselines(path)]
    elif path.suffix.lower() == ".npz" and path.is_file():
        found = _in_place_of(path) or [legacy.bundle_of_runs([path])]
    elif path.parent.name == SWEEPS_FOLDER and path.suffix == ".json" and path.is_file():
        found = [Bundle(folder := Folder(path.parent.parent), manifest_in(folder, f"{SWEEPS_FOLDER}/{path.name}"))]
    elif path.name in {SWEEP_FILE, "run.json", RUN_FILE}:
        found = [*filter(None, [(_sweep_in if path.name == SWEEP_FILE else _runs_in)(path.parent)])]
    elif path.parent.name == RUNS_FOLDER and not path.exists():
        found = _member(path.parent.parent, path.stem)
    else:
        try:
            return Bundle.owning(path.open("rb")).parts()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not found and (path / RUNS_FOLDER).is_dir():
        return [loose_runs(path)]
    if not found:
        raise InputError(f"cannot read {path}: no result is saved there; `elude run SPEC --out DIR` saves one")
    return found


def loose_runs(folder: Path) -> Bundle:
    """Every finished run, listed or not."""
    if names := sorted(path.name for path in folder.glob(f"{RUNS_FOLDER}/seed-*") if path.is_dir()):
        return Bundle(Folder(folder), Manifest(runs=names))
    if files := sorted(folder.glob(f"{RUNS_FOLDER}/*.npz")):
        return legacy.bundle_of_runs(files)
    raise InputError(f"{folder} holds no finished run")


def unlisted_runs(folder: Path) -> int:
    """How many finished runs it holds besides its latest work."""
    if not (folder / MANIFEST).is_file():
        return 0
    names = {path.name for path in folder.glob(f"{RUNS_FOLDER}/seed-*") if not path.suffix}
    return len(names - set(Bundle(Folder(folder)).manifest.runs))


def _in_place_of(file: Path) -> list[Bundle]:
    """A file of 0.2.0 stays in a folder that is used again, but its name then stands for the later work."""
    if file.parent.name == RUNS_FOLDER and (file.parents[1] / MANIFEST).exists():
        return _member(file.parents[1], file.stem)
    return [*filter(None, [_listed_in(file.parent, sweep=False)])] if file.name == RUN_FILE else []


def _listed_in(folder: Path, sweep: bool) -> Bundle | None:
    parts = Bundle(Folder(folder)).parts() if (folder / MANIFEST).exists() else []
    return next((part for part in parts if bool(part.manifest.sweep) == sweep), None)


def _sweep_in(folder: Path) -> Bundle | None:
    file = folder / SWEEP_FILE
    return _listed_in(folder, sweep=True) or (legacy.bundle_of_sweep(file) if file.exists() else None)


def _runs_in(folder: Path) -> Bundle | None:
    file = folder / RUN_FILE
    return _listed_in(folder, sweep=False) or (legacy.bundle_of_runs([file]) if file.exists() else None)


def _member(folder: Path, member_id: str) -> list[Bundle]:
    """A member also goes by its id, as in `cell-0-seed-1`."""
    if not (bundle := _sweep_in(folder)):
        return []
    names = [member.saved_as for member in SweepResult.of(bundle).members if member.id == member_id]
    return [Bundle(bundle.container, Manifest(runs=[name])) for name in names]
