"""GMPB as a problem."""

from typing import TYPE_CHECKING

import numpy as np

from elude.core.contracts import Floats
from elude.peaks.generalized.settings import GmpbSettings
from elude.peaks.problem import ChangingPeaks

if TYPE_CHECKING:
    from elude.peaks.landscapes import Landscapes

LEARNER_STREAM = 0x676D7062


class Gmpb(ChangingPeaks):
    """The Generalized Moving Peaks Benchmark of the CEC competitions: peaks that are turned, stretched and rippled."""

    kind = "gmpb"
    Settings = GmpbSettings
    settings: GmpbSettings
    default_learner = "race"
    cuts_informed_batches = True

    def __init__(self, settings: GmpbSettings, seed: int) -> None:
        shape = settings.shape
        super().__init__(settings, seed, shape.peaks, shape.dimensions, shape.change_every)

    @property
    def learner_seed(self) -> tuple[int, int]:
        """From the landscape's own stream, a learner's first uniform points would be the peaks' centres."""
        return self.seed, LEARNER_STREAM

    def bounds(self) -> tuple[Floats, float]:
        return np.full(self.dimensions, -self.settings.bound), self.settings.bound

    def make_landscapes(self, count: int) -> "Landscapes":
        from elude.peaks.generalized.landscapes import rippled_landscapes

        return rippled_landscapes(self.settings, self.seed, count)
