"""The plug-in that made some of the samples."""

import numpy as np

import elude


class Drift(elude.Problem):
    """Follow a target that moves along a line."""

    kind = "drift"

    class Settings(elude.Settings):
        iterations: int = 20
        speed: float = 0.1

    def bounds(self):
        return [-5, -5], [5, 5]

    def evaluate(self, batch):
        if self.settings.speed < 0:
            raise ValueError("the target cannot go back")
        return -np.abs(batch.candidates - self.settings.speed * batch.iteration).sum(axis=1)
