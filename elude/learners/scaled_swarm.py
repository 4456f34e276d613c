"""What the competition's two swarms share."""

import numpy as np

from elude.core.contracts import Floats
from elude.core.errors import EludeError
from elude.core.search.learner import Learner, Space
from elude.core.settings import Settings
from elude.core.state import State

WIDTH = 100.0
"""Their lengths are stated for bounds this far apart, so they work in a box from 0 to this."""
POSITION, VELOCITY, BEST = range(3)
"""A particle's vectors."""


class ScaledSwarmSettings(Settings):
    informed: bool = True
    """Whether it is told of each change, as in the competitions. It has no other way to notice one."""


class ScaledSwarm(Learner):
    """Particles, their personal bests' fitness, and which of them were last asked for."""

    def __init__(self, settings: ScaledSwarmSettings, space: Space, rng: np.random.Generator, count: int) -> None:
        super().__init__(settings, space, rng)
        self.particles = self.scattered(count)
        self.fitness = np.full(count, -np.inf)
        self.asked = np.arange(count)
        self.told = False

    @classmethod
    def evaluations_per_iteration(cls, settings: ScaledSwarmSettings) -> int:
        return 500

    def scattered(self, count: int) -> Floats:
        """Uniform particles at rest."""
        particles = np.zeros((count, 3, self.space.dimension))
        particles[:, POSITION] = particles[:, BEST] = WIDTH * self.rng.random((count, self.space.dimension))
        return particles

    def forget(self) -> None:
        """Makes every position a personal best, and has them all evaluated next."""
        self.particles[:, BEST], self.fitness[:] = self.particles[:, POSITION], -np.inf
        self.asked, self.told = np.arange(len(self.fitness)), False

    def unscaled(self, positions: Floats) -> Floats:
        space = self.space
        positions = space.low + (space.high - space.low) / WIDTH * positions
        return np.minimum(positions, space.high) if space.bounded else positions

    def recommend(self) -> Floats:
        return self.unscaled(self.particles[self.fitness.argmax(), BEST])

    def save(self) -> State:
        """As a list, because its arrays change their length. `restore` checks them."""
        return {"attributes": list(super().save().items())}

    def restore(self, state: State) -> None:
        forms = _forms(vars(self))
        super().restore({name: value for name, value in state["attributes"] if name in vars(self)})
        if _forms(vars(self)) != forms or not self.is_sound():
            raise EludeError(f"the checkpoint of learner '{self.kind}' is damaged")

    def is_sound(self) -> bool:
        """Whether the kernels, which check no index, would stay inside the arrays."""
        count = len(self.fitness)
        known = bool(np.isin(self.asked, range(count)).all())
        return known and self.particles.shape == (count, 3, self.space.dimension)


def _forms(attributes: State) -> State:
    return {name: (value.dtype, value.ndim) for name, value in attributes.items() if isinstance(value, np.ndarray)}
