"""What decides a run's results besides its seed: its settings, its kinds' versions, and the source of outside code."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache

from elude import kinds
from elude.core.contracts import Json
from elude.core.sources.files import hash_of
from elude.core.sources.values import UNKNOWN
from elude.core.version import ENGINE_VERSION
from elude.spec.model import ROLES, Spec

Sources = Mapping[str, str]
"""The hash of each kind that is outside code, by role."""

_left_by_runs: dict[str, str] = {}
"""For the hash that some code had after a run, the one that it had before."""


def identity_key(spec: Json, versions: Mapping[str, int], sources: Sources, engine: int = ENGINE_VERSION) -> str:
    """Runs with equal keys and seeds have equal results, on one platform. Every digit and the order of keys count."""
    parts = [(spec[role], versions[role]) for role in ROLES]
    return hash_of(json.dumps([engine, parts, sorted(sources.items())]).encode())


def sources_here(specs: Iterable[Spec]) -> list[Sources]:
    """Those that these specs would run on now."""
    of_kind, of_settings, found = cache(lambda role, name: kinds.registries[role].source(name)), {}, list[Sources]()
    for spec in specs:
        sources = {role: of_kind(role, name) for role, name in spec.kinds.items()}
        if not (sources["problem"] or kinds.problems.is_ours(spec.kind("problem"))):
            if (settings := json.dumps(spec.to_dict()["problem"])) not in of_settings:
                of_settings[settings] = spec.problem.source_of_outside_code()
            sources["problem"] = of_settings[settings]
        found.append({role: _left_by_runs.get(source, source) for role, source in sources.items() if source})
    return found


@contextmanager
def running(specs: list[Spec]) -> Iterator[list[Sources]]:
    """Gives `sources_here`. Code has to be pure, so what it changes while it runs is only a cache or a count."""
    before = sources_here(specs)
    try:
        yield before
    finally:
        for then, now in zip(before, sources_here(specs), strict=True) if any(before) else ():
            _left_by_runs.update({now[role]: source for role, source in then.items() if now[role] != source})


def changes(then: Sources, now: Sources) -> list[str]:
    """The roles whose code is known to differ. Runs from before 0.3.0 recorded none."""
    known = [role for role in then if role in now and UNKNOWN not in then[role] + now[role]]
    return [role for role in known if then[role] != now[role]]


def source_differences(spec: Spec, recorded: Sources) -> list[str]:
    (present,) = sources_here([spec]) if recorded else [{}]
    return [
        f"the code of the {role} '{spec.kinds[role]}' has changed since it was submitted (from {recorded[role]} to "
        f"{present[role]}); submit it again, or give the server and every worker the earlier files"
        for role in changes(recorded, present)
    ]
