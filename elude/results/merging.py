"""Several folders, bundles and other tools' files as one study."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import itemgetter
from typing import Any

from elude.results.bundles.container import Memory, MissingFile
from elude.results.bundles.format import Manifest
from elude.results.reading import Bundle, SavedRun, unfinished_run
from elude.results.run import Result
from elude.results.study import ComparisonResult
from elude.results.sweep import SweepResult
from elude.spec.description import Description, Run
from elude.spec.identity import identity_key
from elude.statistics import instances
from elude.statistics.grouping import with_imported
from elude.statistics.table import Group


class Merged(Bundle):
    """Its runs stay where they are."""

    def __init__(self, manifest: Manifest, homes: Mapping[str, tuple[Bundle, str]]) -> None:
        super().__init__(Memory({}), manifest)
        self._homes = homes

    def run(self, name: str) -> SavedRun:
        bundle, own_name = self._homes[name]
        run = bundle.run(own_name)
        run.name = name
        return run


def merged(bundles: Sequence[Bundle]) -> "SweepResult | MergedResult":
    """Parts of one sweep, such as shards or further seeds, make that sweep. Anything else makes a comparison."""
    sweeps = [bundle for bundle in bundles if bundle.manifest.sweep]
    others = [bundle for bundle in bundles if not bundle.manifest.sweep]
    if len(set(map(_cells_of, sweeps))) != 1:
        return MergedResult(bundles)
    sweep = sweeps[0] if len(sweeps) == 1 else _one_sweep(sweeps)
    if not others:
        return SweepResult.of(sweep)
    imported = all(instances.stated_by(run.spec) for bundle in others for run in bundle.runs())
    return MergedResult([sweep, *others], SweepResult.of(sweep) if imported else None)


def _identity(run: SavedRun) -> str:
    return identity_key(run.facts.spec, run.versions, run.sources, run.engine_version)


def _progress(run: SavedRun | None) -> tuple[bool, bool, int]:
    return (run.status == "finished", run.status == "failed", run.facts.iteration) if run else (False, False, 0)


def _begun(bundle: Bundle, name: str) -> SavedRun | None:
    """A shard's folder lacks most members, and making up each as `Bundle.run` does would take long."""
    try:
        return SavedRun(bundle.container, name)
    except MissingFile:
        return unfinished_run(bundle.container, name)


def _cells_of(bundle: Bundle) -> tuple[str, ...]:
    assert bundle.manifest.sweep
    return tuple(_identity(bundle.run(name)) for name in bundle.manifest.runs[: len(bundle.manifest.sweep.cells)])


def _one_sweep(bundles: Sequence[Bundle]) -> Bundle:
    """Of each member, the copy that got furthest."""
    facts = bundles[0].manifest.sweep
    assert facts
    best: dict[tuple[int, int], tuple[tuple[bool, bool, int], Bundle, str]] = {}
    for bundle in bundles:
        for place, (name, seed) in enumerate(zip(bundle.manifest.members, _seeds_of(bundle), strict=True)):
            key, found = (seed, place % len(facts.cells)), (_progress(_begun(bundle, name)), bundle, name)
            best[key] = max(best.get(key, found), found, key=itemgetter(0))
    seeds = list(dict.fromkeys(seed for seed, _ in best))
    homes = {f"cell-{cell}-seed-{seed}": (bundle, name) for (seed, cell), (_, bundle, name) in best.items()}
    spec = facts.spec if seeds == facts.seeds else facts.spec | {"sweep": facts.spec["sweep"] | {"seeds": seeds}}
    return Merged(
        Manifest(sweep=facts.model_copy(update={"id": None, "spec": spec, "seeds": seeds}), runs=[*homes]), homes
    )


def _seeds_of(bundle: Bundle) -> list[int]:
    """Each member's."""
    facts = bundle.manifest.sweep
    if facts and facts.seeds:
        return [seed for seed in facts.seeds for _ in facts.cells]
    return [run.spec.seed for run in bundle.members()]


class MergedResult(ComparisonResult):
    """Any saved runs. If they are a `sweep` and other tools' runs, its cells keep their names."""

    def __init__(self, bundles: Sequence[Bundle], sweep: SweepResult | None = None) -> None:
        copies: dict[tuple[str, int], list[tuple[Bundle, SavedRun]]] = {}
        for bundle in bundles:
            for run in bundle.runs():
                copies.setdefault((_identity(run), run.spec.seed), []).append((bundle, run))
        # Finished runs that should be equal and are not both stay, so that the verdict tells of them.
        kept = [
            pair
            for same in copies.values()
            for pair in {run.digest: (bundle, run) for bundle, run in same if run.digest}.values()
            or [max(same, key=lambda pair: _progress(pair[1]))]
        ]
        homes = {f"run-{number}": (bundle, run.name) for number, (bundle, run) in enumerate(kept)}
        self._bundles, self._homes, self._sweep, self._saved = bundles, homes, sweep, [run for _, run in kept]
        stated = (each.manifest.sweep.spec["sweep"].get("instance") for each in bundles if each.manifest.sweep)
        super().__init__(self._saved, next(filter(None, stated), instances.DEFAULT))

    @property
    def runs(self) -> list[Result]:
        """The finished ones."""
        return [run.result() for run in self._saved if run.status == "finished"]

    @cached_property
    def groups(self) -> list[Group]:
        if not (sweep := self._sweep):
            return super().groups
        cells = sweep.spec.cells
        settings = [cell.settings for cell in cells]
        places = instances.places_in_sweep(
            sweep.spec.written, settings, lambda at: cells[at].stored(0), keep_apart=True
        )
        ours = [replace(group, **place._asdict()) for group, place in zip(sweep.groups, places, strict=True)]
        problems = {place.instance: cell.stored(0)["problem"] for place, cell in zip(places, cells, strict=True)}
        return with_imported(ours, problems, self._saved)

    def examples(self, cell: int) -> Iterable[Description]:
        return self._sweep.examples(cell) if self._sweep and cell < len(self._sweep.groups) else super().examples(cell)

    def records(self, cell: int) -> Iterator[Run]:
        return self._sweep.records(cell) if self._sweep and cell < len(self._sweep.groups) else super().records(cell)

    def encoded(self, form: str, table: str | None = None, **choices: Any) -> Iterable[bytes]:
        if form == "bundle":
            return Merged(Manifest(runs=[*self._homes]), self._homes).packed()
        return super().encoded(form, table, **choices)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds the runs themselves, so it outlives their folders."""
        return _unpickled, ([b"".join(bundle.packed()) for bundle in self._bundles], self._sweep is not None)

    def __repr__(self) -> str:
        return f"<MergedResult: {len(self._saved):,} runs in {len(self.groups):,} cells>"


def _unpickled(packed: Sequence[bytes], first_is_sweep: bool) -> MergedResult:
    bundles = [Bundle(io.BytesIO(each)) for each in packed]
    return MergedResult(bundles, SweepResult.of(bundles[0]) if first_is_sweep else None)
