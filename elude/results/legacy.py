"""The folders that `--out` wrote before 0.3.0, as bundles: `result.npz`, or `sweep.json` with `runs/*.npz`."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from elude.core.contracts import Json
from elude.core.errors import InputError, SpecError
from elude.core.metrics import as_columns
from elude.core.state import unpack
from elude.results.bundles.format import RUNS_FOLDER, CellFacts, SweepFacts
from elude.results.bundles.writing import BundledRun, write_bundle
from elude.results.reading import Bundle
from elude.results.run import Result
from elude.spec.model import FIRST_VERSIONS, ROLES, Outline, Spec
from elude.spec.sweeps.plan import Sweep

RUN_FILE, SWEEP_FILE = "result.npz", "sweep.json"


def bundles_in(folder: Path) -> list[Bundle]:
    """Its run, then its sweep, or the runs that a sweep finished before it was stopped."""
    found = [bundle_of_runs([folder / RUN_FILE])] if (folder / RUN_FILE).exists() else []
    if files := sorted(folder.glob(f"{RUNS_FOLDER}/cell-*.npz")):
        found.append(bundle_of_sweep(folder / SWEEP_FILE) if (folder / SWEEP_FILE).exists() else bundle_of_runs(files))
    return found


def bundle_of_runs(files: Iterable[Path]) -> Bundle:
    return Bundle.of(write_bundle((_run(file).bundled() for file in files), compress=False))


def bundle_of_sweep(file: Path) -> Bundle:
    with _reading(file, "does not describe a sweep's results"):
        described = json.loads(file.read_bytes())
        members, rows = described["members"], described["table"]
        files = [file.parent / RUNS_FOLDER / f"cell-{each['cell']}-seed-{each['seed']}.npz" for each in members]
        examples = {each["cell"]: path for each, path in zip(members, files, strict=True) if each["digest"]}
        specs = _cell_specs(described, examples)
        cells = [
            CellFacts(label=row["label"], settings=row["settings"], name=spec["name"].rpartition(", seed ")[0])
            for row, spec in zip(rows, specs, strict=True)
        ]
        facts = SweepFacts(name=described["name"], spec=described["spec"], cells=cells, seeds=described["seeds"])
        runs = (
            _finished(path, each["digest"]) if each["digest"] else _failed(each, specs, cells)
            for each, path in zip(members, files, strict=True)
        )
        return Bundle.of(write_bundle(runs, facts, compress=False))


@contextmanager
def _reading(file: Path, fault: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(f"{file} {fault}; `elude run SPEC --out DIR` writes one") from None


def _run(file: Path) -> Result:
    with _reading(file, "is not a saved result"):
        whole = unpack(file.read_bytes())
        spec, metrics = Spec.stored(whole.pop("spec")), as_columns(whole.pop("columns"), [whole.pop("values").T])
        strategies = dict(zip(whole.pop("strategy_iterations"), whole.pop("strategies"), strict=True))
        result = Result(spec, metrics, strategies=strategies, versions=FIRST_VERSIONS, **whole)
    with suppress(OSError, ValueError, LookupError):  # only a single run had its summary beside it
        if (described := json.loads(file.with_name("run.json").read_bytes()))["digest"] == result.digest:
            result.stored_summary = described["summary"]
    return result


def _finished(file: Path, digest: str) -> BundledRun:
    if (result := _run(file)).digest != digest:
        raise InputError(f"{file} is no longer this sweep's run; a later sweep may have written over it")
    return result.bundled()


def _failed(member: Json, specs: list[Json], cells: list[CellFacts]) -> BundledRun:
    cell, seed = member["cell"], member["seed"]
    spec = Spec.stored(specs[cell] | {"seed": seed, "name": f"{cells[cell].name[:170]}, seed {seed}"})
    return Result.failed(spec, member["error"], FIRST_VERSIONS).bundled()


def _cell_specs(described: Json, examples: dict[int, Path]) -> list[Json]:
    """A member's spec for each cell. Where all of them failed none was kept, and only the kinds can make it again."""
    rows, kept = described["table"], {cell: _run(file).spec.to_dict() for cell, file in examples.items()}
    like = next(iter(kept.values()), {role: {"kind": "unknown"} for role in ROLES})
    # No kind takes this setting, so such a member can never be run again with the wrong ones.
    lost = Outline(problem={}).model_dump() | {
        role: {"kind": like[role]["kind"], "(settings lost)": 1} for role in ROLES
    }
    planned = [lost | {"name": f"{row['label']}, seed 0"} for row in rows]
    if len(kept) < len(rows):
        with suppress(SpecError):
            plan = Sweep.stored(described["spec"], [(row["label"], row["settings"]) for row in rows])
            planned = [cell.stored(0) for cell in plan.cells]
    return [kept.get(cell, spec) for cell, spec in enumerate(planned)]
