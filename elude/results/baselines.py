"""Other tools' results as runs. They have no kind, so all that is known of them is stored with them."""

import math
import re
from pathlib import Path

import numpy as np

from elude.core.charts import Chart, Measure, Series
from elude.core.contracts import Floats
from elude.core.metrics import as_columns
from elude.core.search.evaluations import COLUMN
from elude.core.state import as_plain
from elude.results.bundles.writing import write_bundle
from elude.results.files.csv_reading import Key, Table, is_blank, read_table
from elude.results.reading import Bundle
from elude.results.run import Result
from elude.spec.description import Description
from elude.spec.model import FIRST_VERSIONS, Outline, Spec
from elude.statistics.instances import IMPORTED

LOWER = re.compile(r"error|regret|loss|cost|recovery|moves")
HIGHER = re.compile(r"fitness|reward|return|score|accuracy|success|gain|held_out|(^|_)final$|^(best|mean)$")
NOTE = "This run was imported from another tool's file. elude did not compute it, and cannot check it."


def bundle_of_baselines(path: Path) -> Bundle:
    table = read_table(path)
    return Bundle.of(write_bundle((_run(table, *run).bundled() for run in table.runs.items()), compress=False))


def _run(table: Table, key: Key, rows: Floats) -> Result:
    columns = {name: (values, ~is_blank(values)) for name, values in zip(table.metrics, rows.T[1:], strict=True)}
    last = {name: values[given][-1].item() for name, (values, given) in columns.items() if given.any()}
    measures = [_measure(name, value, table.metrics[name]) for name, value in last.items()]
    charts = [Chart(name, _words(name), (Series(name, _words(name)),), _words(name), "row") for name in table.metrics]
    counted = {} if math.isnan(rows[0, 0]) else {COLUMN: int(rows[-1, 0])}
    summary = {name: value for name, value in last.items() if name != "phases"} | counted | {"warnings": [NOTE]}
    values = np.where(np.isfinite(rows), rows, np.nan)[:, 0 if counted else 1 :]
    spec = Outline(problem={}).model_dump() | {
        "name": f"{' on '.join(filter(None, key[:2]))}, seed {key.seed}",
        "tags": [IMPORTED],
        "seed": key.seed,
        "problem": {"kind": IMPORTED, "instance": key.instance},
        "learner": {"kind": IMPORTED, "name": key.learner},
    }
    return Result(
        Spec.stored(spec),
        as_columns([*counted, *table.metrics], [values]),
        events=[],
        state={"iteration": len(rows), "event_count": 0},
        versions=FIRST_VERSIONS,
        stored_summary=as_plain(summary),
        stored_description=Description(len(rows), (), charts, IMPORTED, measures=measures),
        platform=None,
    )


def _measure(name: str, value: float, stated: str | None) -> Measure:
    """Which way is better goes into its label, unless the name leaves no doubt."""
    higher = stated == "higher" if stated else bool(HIGHER.search(name) and not LOWER.search(name))
    label = _words(name) + ("" if stated or LOWER.search(name) else f" ({'higher' if higher else 'lower'} is better)")
    return Measure(name, label, None if math.isnan(value) else value, "higher" if higher else "lower")


def _words(name: str) -> str:
    return name.replace("_", " ")
