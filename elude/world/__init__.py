"""The torus world: agents that graze, avoid each other, flee from carnivores or hunt them."""

from elude.world.controller import Controller
from elude.world.tasks import Counts
from elude.world.world import World

__all__ = ["Controller", "Counts", "World"]
