"""The torus world: agents that graze, avoid each other, flee from carnivores or hunt them."""

import lazy_loader

from elude.world.controller import Controller
from elude.world.tasks import Counts
from elude.world.world import World

__getattr__, _, _ = lazy_loader.attach(__name__, ["calibration", "environment"])
__all__ = ["Controller", "Counts", "World"]
