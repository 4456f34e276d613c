"""The competition's sequence of environments for a seed. The order of the draws is part of its definition."""

import numpy as np

from elude.core.contracts import Floats
from elude.peaks.generalized import kernels
from elude.peaks.generalized.settings import GmpbSettings
from elude.peaks.landscapes import Landscapes


def environments(settings: GmpbSettings, seed: int, count: int) -> list[Floats]:
    """Centres, heights, widths, rotations, tau and eta, each by environment and peak."""
    rng, bound = np.random.default_rng(seed), settings.bound
    peaks, _, dimensions, shift = settings.shape
    rules = {
        name: [getattr(settings, field) for field in (f"min_{name}", f"max_{name}", f"{name}_severity")]
        for name in ("height", "width", "angle", "tau", "eta")
    }

    def start(name: str, *shape: int) -> Floats:
        return rng.uniform(rules[name][0], rules[name][1], (peaks, *shape))

    centres = rng.uniform(-bound, bound, (peaks, dimensions))
    now = {"height": start("height"), "width": start("width", dimensions)}
    rotations = first = np.ascontiguousarray(np.linalg.qr(rng.random((peaks, dimensions, dimensions))).Q)
    now |= {"angle": start("angle"), "tau": start("tau"), "eta": start("eta", 4)}
    planes = np.transpose(np.triu_indices(dimensions, 1))
    in_order = np.tile(np.arange(len(planes)), (peaks, 1))
    made = []
    for _ in range(count):
        made.append((centres, now["height"], now["width"], rotations, now["tau"], now["eta"]))
        step = rng.standard_normal(centres.shape)
        centres = _mirrored(centres + shift * step / np.linalg.norm(step, axis=1, keepdims=True), -bound, bound)
        for name, (low, high, severity) in rules.items():
            now[name] = _mirrored(now[name] + severity * rng.standard_normal(now[name].shape), low, high)
        kernels.rotate(rotations := first.copy(), planes[rng.permuted(in_order, axis=1)], now["angle"])
    return [np.array(part) for part in zip(*made, strict=True)]


def _mirrored(values: Floats, low: float, high: float) -> Floats:
    """Once at the top, then once at the bottom, and then clipped."""
    values = np.minimum(values, 2 * high - values)
    return np.minimum(np.maximum(values, 2 * low - values), high)


def rippled_landscapes(settings: GmpbSettings, seed: int, count: int) -> Landscapes:
    peaks = kernels.landscapes_of(*environments(settings, seed, count))
    centres = peaks[..., kernels.CENTRE : kernels.CENTRE + settings.shape.dimensions]
    return Landscapes(peaks, 0, kernels.score, centres, peaks[..., kernels.HEIGHT], settings.shape.change_every)
