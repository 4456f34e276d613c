"""Reading a bundle, and checking that what it holds is whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from elude.bundles import format as layout
from elude.bundles.checkpoints import check_counters, check_form, state_of
from elude.bundles.container import BadBundle, Container, damaged, too_large
from elude.bundles.format import Manifest, RunFacts, path_of
from elude.contracts import Block, Json
from elude.errors import EludeError, InputError, SpecError
from elude.figures.tables import phase_table
from elude.metrics import as_columns
from elude.plugins import guarded_experiment
from elude.runs.result import Result
from elude.spec.description import Description
from elude.spec.faults import Model, validate
from elude.spec.model import ROLES, Outline, Spec
from elude.spec.yaml_text import check_size
from elude.statistics.measures import Measures


@dataclass(frozen=True)
class Contents:
    """A run as it is stored."""

    facts: RunFacts
    block: Block
    checkpoint: bytes


class Bundle:
    """Raises `BadBundle` at any fault. Runs are read one at a time, so memory follows the largest, not their sum."""

    def __init__(self, file: IO[bytes]) -> None:
        self._container = container = Container(file)
        head = container.json(layout.MANIFEST)
        if not isinstance(head, dict) or head.get("format") != layout.FORMAT:
            raise BadBundle("this is not a bundle; 'elude export --bundle' writes one")
        if type(version := head.get("version")) is int and version > layout.VERSION:
            raise BadBundle(f"this bundle has version {version} and this elude reads {layout.VERSION}; upgrade elude")
        self.manifest = _valid(Manifest, head, layout.MANIFEST)
        for run_id in self.manifest.runs:
            names = [path_of(run_id, name) for name in layout.RUN_FILES]
            if missing := [name for name in names if name not in container.sizes]:
                raise damaged(f"{missing[0]} is missing")
            if sum(container.sizes[name] for name in names) > layout.MAX_RUN_BYTES:
                raise too_large(f"run {run_id}", layout.MAX_RUN_BYTES)

    def contents(self, run_id: str) -> Contents:
        container, name = self._container, path_of(run_id, "")
        facts = _valid(RunFacts, container.json(name + "run.json"), name + "run.json")
        if facts.id != run_id:
            raise damaged(f"{name}run.json describes another run")
        rows = container.array(name + "metrics.npy", "<f8", facts.iteration, len(facts.columns))
        moments = container.array(name + "strategy_iterations.npy", "<i8", None)
        if np.any(np.diff(moments.clip(0), prepend=0, append=facts.iteration + 1) < 1):
            raise damaged(f"the strategies of run {run_id} do not fit its iterations")
        weights = container.array(name + "strategies.npy", "<f8", len(moments), None)
        events = list(_in_order(container.json_lines(name + "events.jsonl"), facts))
        checkpoint = container.read(name + "checkpoint.npz")
        if bool(checkpoint) != bool(facts.iteration):
            raise damaged(f"the checkpoint of run {run_id} does not fit its iterations")
        return Contents(facts, Block(1, rows, events, dict(zip(moments.tolist(), weights, strict=True))), checkpoint)

    def result(self, run_id: str) -> Result:
        contents = self.contents(run_id)
        facts, block = contents.facts, contents.block
        result = Result(
            _spec_of(facts),
            as_columns(facts.columns, [block.rows]),
            block.events,
            block.strategies,
            state_of(contents.checkpoint, run_id) if contents.checkpoint else None,
            **facts.model_dump(include={"status", "id", "engine_version", "versions", "platform", "error"}),
            stored_summary=facts.summary,
            stored_description=_description_of(facts),
        )
        if facts.digest and result.digest != facts.digest:
            raise damaged(f"the metrics of run {run_id} do not have its digest")
        return result

    def results(self) -> Iterator[Result]:
        return map(self.result, self.manifest.runs)


def check_usable(result: Result) -> None:
    """Sums the run up and ranks it, as a server would. Restoring it, which may be slow, is left to a worker."""
    try:
        phase_table(result.summary)
        Measures.of(result)
        if result.state and result.spec.usable and not result.version_differences():
            if (result.state["iteration"], result.state["event_count"]) != (result.iteration, len(result.events)):
                raise ValueError("its checkpoint belongs to other metrics")
            with guarded_experiment(result.spec) as experiment:
                if ["iteration", *experiment.columns] != [*result.metrics]:
                    raise ValueError("it has other metrics")
                # A plug-in's arrays may grow, and it runs in a process of its own.
                if result.spec.is_ours:
                    fresh = experiment.save()
                    check_counters(result.state, fresh)
                    check_form(result.state, fresh)
    except Exception as error:  # any kind's code may trip over data that it did not write
        cause = error if isinstance(error, EludeError) else repr(error)
        raise damaged(f"run {result.id} does not fit its own spec ({cause})") from None


def _valid(model: type[Model], data: Any, name: str) -> Model:
    try:
        return validate(model, data)
    except SpecError as error:
        raise damaged(f"{name}: {error.faults[0]}") from None


def _spec_of(facts: RunFacts) -> Spec:
    """Its kinds need not be here."""
    try:
        check_size(facts.spec)
        outline = validate(Outline, facts.spec).model_dump()
        if outline["seed"] is None or not all(isinstance(outline[role].get("kind"), str) for role in ROLES):
            raise InputError("its seed or a kind is missing")
        return Spec.stored(outline)
    except InputError as error:
        raise damaged(f"the spec of run {facts.id}: {error}") from None


def _description_of(facts: RunFacts) -> Description | None:
    try:
        return Description.from_json(facts.description)
    except ValueError as error:
        raise damaged(f"the description of run {facts.id}: {error}") from None


def _in_order(events: Iterator[Any], facts: RunFacts) -> Iterator[Json]:
    for number, event in enumerate(events, 1):
        shaped = isinstance(event, dict) and [type(event.get(key)) for key in ("id", "iteration", "kind")]
        if shaped != [int, int, str] or event["id"] != number or not 1 <= event["iteration"] <= facts.iteration:
            raise damaged(f"event {number} of run {facts.id} does not fit the run")
        yield event
