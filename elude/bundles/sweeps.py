"""Between a sweep's bundle and the object that `elude.run` gives for a sweep."""

import time
from collections.abc import Iterator

from elude.bundles.format import CellFacts, Manifest, SweepFacts
from elude.bundles.reading import Bundle
from elude.bundles.writing import bundled, id_from, write_bundle
from elude.errors import InputError
from elude.files.saved import save_result
from elude.sweeps.members import Outcome, file_of
from elude.sweeps.plan import Sweep
from elude.sweeps.result import SweepResult


def sweep_result(bundle: Bundle) -> SweepResult:
    if not (facts := bundle.manifest.sweep):
        raise InputError("this bundle holds runs, and no sweep")
    plan = Sweep.stored(facts.spec, [(cell.label, cell.settings) for cell in facts.cells])
    sweep, members = SweepResult.temporary(plan), []
    for (cell, _), result in zip(plan.places(), bundle.results(), strict=True):
        members.append(outcome := Outcome.of(result, cell))
        if outcome.digest:
            save_result(result, file_of(outcome.id, sweep.folder))
    sweep.members = members
    return sweep


def bundle_of_sweep(sweep: SweepResult) -> Iterator[bytes]:
    """Its ids come from its content, so it is imported only once."""
    plan = sweep.spec
    own_id = id_from("s", plan.to_dict(), [member.digest for member in sweep.members])
    cells = [CellFacts(label=cell.label, name=cell.name, settings=dict(cell.settings)) for cell in plan.cells]
    facts = SweepFacts(id=own_id, name=plan.name, owner="", created=time.time(), spec=plan.to_dict(), cells=cells)
    ids = [id_from("a", own_id, place) for place in range(plan.size)]
    runs = (bundled(sweep.result_of(member), run_id) for member, run_id in zip(sweep.members, ids, strict=True))
    return write_bundle(Manifest(sweep=facts, runs=ids), runs)
