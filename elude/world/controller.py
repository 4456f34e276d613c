"""The contract of what steers a world's agents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from elude.core.contracts import Kind


class Controller(Kind, ABC):
    """Turns an agent's senses into its move. There is one for each species; a strategy is their parameters in turn."""

    family: ClassVar[str] = "world"
    scale: ClassVar[float] = 1.0
    """The stage reads each parameter times this."""

    def __init__(self, inputs: int, hidden: int) -> None:
        self.inputs, self.hidden = inputs, hidden

    @property
    @abstractmethod
    def parameters(self) -> int:
        """How many it has."""

    @property
    def states(self) -> int:
        """How many numbers each agent keeps from step to step. They are 0 whenever it appears."""
        return 0

    def bounds(self) -> tuple[ArrayLike, ArrayLike]:
        """Where learners start: a number for all parameters, or one for each."""
        return -5.0, 5.0

    def used(self, live: Sequence[int]) -> Sequence[int]:
        """The parameters that the stage reads, in its order, when all inputs but the `live` ones always read 0."""
        return range(self.parameters)

    @classmethod
    @abstractmethod
    def stage(cls) -> Callable[[Any], None]:
        """The function of a pack that makes all its agents act. It is compiled into the kernel: see `control`."""
