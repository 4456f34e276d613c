"""Animats that search a maze, seeing only their eight neighbours."""

import lazy_loader

from elude.maze.animat import Animat
from elude.maze.learner import Animats, MazeLearner

__getattr__, _, _ = lazy_loader.attach(__name__, ["environment"])
__all__ = ["Animat", "Animats", "MazeLearner"]
