"""From a sweep block to the changes that make each cell."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from elude.core.errors import SpecError
from elude.spec.labels import Scalar, as_scalar, distinct_scalars, label_of, short_names
from elude.spec.sweeps.cells import LONGEST_NAME
from elude.spec.sweeps.changes import Change, paths_in
from elude.spec.sweeps.settings import RandomSearch, SweepSettings


class Point(NamedTuple):
    """A variant, an axis value or a random sample; or a cell, which joins one of each."""

    label: str
    settings: dict[str, Scalar]
    changes: tuple[Change, ...] = ()
    listed: tuple[tuple[str, int], ...] = ()
    """The field and the place in it of each part that was listed, not drawn."""

    def listed_apart_from(self, other: "Point") -> str | None:
        """The first field in which the two have different places."""
        return next((mine[0] for mine, theirs in zip(self.listed, other.listed, strict=True) if mine != theirs), None)


def expand(sweep: SweepSettings, seed: int) -> Iterator[Point]:
    """The cells. Variants are outermost, then come the grid's axes as written, then the samples."""
    names = short_names([*sweep.grid, *(sweep.random.axes if sweep.random else ())])
    factors = [
        list(_variants(sweep, set(names))),
        *(_axis(path, values, f"sweep.grid.{path}", names, listed=True) for path, values in sweep.grid.items()),
        _samples(sweep.random, seed, names) if sweep.random else [],
    ]
    return map(_joined, product(*(list(filter(None, factors)) or [[Point("", {})]])))


def _joined(points: tuple[Point, ...]) -> Point:
    label, settings, changes, listed = points[0]
    for point in points[1:]:
        label, settings = f"{label}, {point.label}", settings | point.settings
        changes, listed = changes + point.changes, listed + point.listed
    return Point(label, settings, changes, listed)


def _axis(path: str, values: list[Any], source: str, names: dict[str, str], listed: bool = False) -> list[Point]:
    points = []
    for place, (value, shown) in enumerate(zip(values, distinct_scalars(values), strict=True)):
        settings, places = {path: shown}, ((source, place),) if listed else ()
        points.append(Point(label_of(settings, names), settings, (Change(path, value, source),), places))
    return points


def _variants(sweep: SweepSettings, axes: set[str]) -> Iterator[Point]:
    labels = set()
    for index, variant in enumerate(sweep.variants):
        values = paths_in({key: value for key, value in variant.items() if key != "name"})
        changes = tuple(Change(path, value, f"sweep.variants.{index}.{path}") for path, value in values.items())
        if clash := next((change for change in changes if change.path in axes), None):
            raise SpecError.at(clash.source, "this setting is an axis too, which would override it; keep one")
        shown = {path: as_scalar(value, index + 1) for path, value in values.items()}
        name = "" if variant.get("name") is None else str(variant["name"])
        label = name or label_of(shown, short_names(shown)) or "unchanged"
        if label in labels and not name:
            label += f" #{index + 1}"
        if "\0" in label or label in labels or len(name) > LONGEST_NAME:
            raise SpecError.at(f"sweep.variants.{index}", "give this variant a short, plain name that no other has")
        labels.add(label)
        yield Point(label, {"variant": label}, changes, ((f"sweep.variants.{index}", index),))


def _samples(search: RandomSearch, seed: int, names: dict[str, str]) -> list[Point]:
    """A combination that is drawn twice comes once."""
    draws = zip(*(search.draws(path, seed) for path in search.axes), strict=True)
    columns = zip(*{repr(draw): draw for draw in draws}.values(), strict=True)
    pairs = zip(search.axes, columns, strict=True)
    axes = [_axis(path, list(values), f"sweep.random.axes.{path}", names) for path, values in pairs]
    return list(map(_joined, zip(*axes, strict=True)))
