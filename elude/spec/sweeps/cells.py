"""Validated cells. They keep their specs as JSON, since thousands of live models are slow to hold in memory."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import orjson

from elude import kinds
from elude.core.contracts import BaseProblem, Json
from elude.core.errors import SpecError
from elude.core.settings import MAX_ITERATIONS
from elude.core.validation import validate
from elude.spec.labels import Scalar
from elude.spec.model import Spec
from elude.spec.sameness import fingerprint, in_effect

MAX_STORED_BYTES = 256 * 2**20
"""Of all members' specs together, since each holds its own copy of any map or strategies."""
LONGEST_NAME = 200
MOST_KEPT = 128

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Cell:
    label: str
    settings: Mapping[str, Scalar]
    name: str
    """What its members are called, before their seed."""
    iterations: Sequence[int]
    """For each seed: a problem may draw its phases from that."""
    outline: bytes
    learner: bytes
    effect: Hashable = None
    """Equal for cells that would be the same run under the same labels."""

    def stored(self, seed: int) -> Json:
        """The `Spec.to_dict` of its member on that seed."""
        ending = f", seed {seed}"
        data: Json = orjson.loads(self.outline)
        data["learner"] |= orjson.loads(self.learner)
        return data | {"name": self.name[: LONGEST_NAME - len(ending)] + ending, "seed": seed}

    @property
    def spec(self) -> Spec:
        """On the sweep's first seed."""
        return Spec.parse(self.stored(orjson.loads(self.outline)["seed"]))


def stored_members(cells: Sequence[Cell], seeds: Sequence[int]) -> Iterator[tuple[int, Json, int]]:
    """Each member's cell, spec and iterations, one seed at a time, so that an unfinished sweep is an even one."""
    for place, seed in enumerate(seeds):
        for number, cell in enumerate(cells):
            yield number, cell.stored(seed), cell.iterations[place]


class CellReader:
    """Validates cells on all seeds. Most share their problem or their learner with many others, and it is read once."""

    def __init__(self, seeds: Sequence[int], copies: int | None = None) -> None:
        self._seeds, self._copies = seeds, len(seeds) if copies is None else copies
        self._frames: dict[str, tuple[Spec, Json, bytes]] = {}
        self._problems: dict[str, tuple[BaseProblem, bytes, list[int], int]] = {}
        self._learners: dict[str, tuple[Any, bytes, int]] = {}
        self._stored_bytes = 0

    def read(self, data: Json, label: str, settings: Mapping[str, Scalar], name: str = "") -> Cell:
        problem_block, learner_block = _block(data.get("problem")), _block(data.get("learner"))
        named = {"problem": problem_block.pop("kind", ...), "learner": learner_block.pop("kind", ...)}
        key = repr([data | named, kinds.called_by(str(named["problem"]).strip().lower(), problem_block, "")])
        spec, frame, frame_effect = _once(self._frames, key, self._frame, data)
        problem, outline, iterations, problem_effect = _once(
            self._problems, key + repr(problem_block), self._problem, spec, frame, problem_block
        )
        learner_settings, learner, learner_effect = _once(
            self._learners, key + repr(learner_block), _learner, spec, learner_block
        )
        spec.learner.check(learner_settings, problem)

        name = name or ": ".join(filter(None, [spec.labels.name, label])) or spec.name
        self._stored_bytes += (len(outline) + len(learner)) * self._copies
        if self._stored_bytes > MAX_STORED_BYTES:
            limit = f"the limit of {MAX_STORED_BYTES // 2**20} MiB"
            raise SpecError.at("sweep", f"the members' specs together are larger than {limit}; use fewer runs")
        return Cell(
            label or spec.name,
            settings,
            name,
            iterations,
            outline,
            learner,
            (frame_effect, problem_effect, learner_effect),
        )

    def _frame(self, data: Json) -> tuple[Spec, Json, bytes]:
        """The first spec with these labels and kinds, and its stored form without the learner's settings."""
        spec = Spec.parse(data | {"seed": self._seeds[0]})
        frame = spec.to_dict() | {"learner": {"kind": spec.learner.kind}}
        return spec, frame, as_json(frame | {"problem": spec.problem.kind})

    def _problem(self, like: Spec, frame: Json, block: Json) -> tuple[BaseProblem, bytes, list[int], int]:
        kind = type(like.problem)
        settings = validate(kind.Settings, block, "problem")
        stored = settings.model_dump(mode="json")
        outline = frame | {"problem": {"kind": kind.kind} | stored}
        first = kind(settings, self._seeds[0])
        iterations = [first.iterations, *(kind(settings, seed).iterations for seed in self._seeds[1:])]
        for seed, count in zip(self._seeds, iterations, strict=True):
            if not 1 <= count <= MAX_ITERATIONS:
                Spec.parse(like.to_dict() | {"seed": seed, "problem": outline["problem"]})  # refuses in the usual words
        return first, as_json(outline), iterations, _effect(settings, stored)


def _learner(like: Spec, block: Json) -> tuple[Any, bytes, int]:
    settings = validate(like.learner.Settings, block, "learner")
    stored = settings.model_dump(mode="json")
    return settings, as_json(stored), _effect(settings, stored)


def _effect(settings: Any, stored: Json) -> int:
    return hash(fingerprint(in_effect(settings, stored)))


def _block(given: Any) -> Json:
    return dict(given) if isinstance(given, dict) else {} if given is None else {"kind": given}


def _once(known: dict[str, T], key: str, make: Callable[..., T], *arguments: Any) -> T:
    if key in known:
        return known[key]
    made = make(*arguments)
    if len(known) < MOST_KEPT:
        known[key] = made
    return made


def as_json(data: Json) -> bytes:
    try:
        # The copy sheds the spare room that orjson leaves behind its output.
        return bytes(memoryview(orjson.dumps(data)))
    except TypeError as error:
        raise SpecError.at("sweep", f"the spec holds a value that cannot be stored: {error}") from None
